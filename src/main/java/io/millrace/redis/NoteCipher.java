package io.millrace.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import io.millrace.model.pipeline.Secret;
import io.millrace.redis.format.Packing;
import io.millrace.util.Sha256;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Supplier;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.security.crypto.encrypt.AesGcmBytesEncryptor;
import org.springframework.security.crypto.encrypt.BytesEncryptor;
import org.springframework.util.function.SingletonSupplier;

/**
 * Encrypts {@link RowNotes} and their ids, so that they do not reveal columns that the entity leaves out. It is
 * thread-safe.
 */
public final class NoteCipher {
    /** The cipher for encoders whose notes never reach Redis. */
    public static final NoteCipher OFFLINE = new NoteCipher(() -> new Secret("offline"));

    private static final int DIGEST_BYTES = 16;

    /**
     * Marks a note that was packed before it was sealed. Those of format 1 were not, and none starts with this byte.
     */
    private static final byte PACKED = (byte) 0xFF;

    /** A constant salt is safe, because the secret is random. */
    private static final String SALT = HexFormat.of().formatHex("millrace's notes".getBytes(US_ASCII));

    private final Supplier<HashFunction> digests;
    private final Supplier<BytesEncryptor> encryptor;
    private final Supplier<BytesEncryptor> textEncryptor;

    /** @param secret is not asked until the secret is first needed */
    public NoteCipher(Supplier<Secret> secret) {
        digests = SingletonSupplier.of(
                () -> Hashing.hmacSha256(secret.get().reveal().getBytes(UTF_8)));
        encryptor = SingletonSupplier.of(() ->
                AesGcmBytesEncryptor.withPassword(secret.get().reveal(), SALT).build());
        // This key takes no time to derive, since every large copy needs it.
        textEncryptor = SingletonSupplier.of(() -> AesGcmBytesEncryptor.withSecretKey(new SecretKeySpec(
                        Sha256.of("checkpoint\n" + secret.get().reveal()), "AES"))
                .build());
    }

    /** Encrypts a text into one word. */
    public String sealText(String text) {
        return Base64.getEncoder().encodeToString(textEncryptor.get().encrypt(text.getBytes(UTF_8)));
    }

    /** Returns nothing for a word that was not encrypted with this secret. */
    public Optional<String> openText(String sealed) {
        try {
            return Optional.of(
                    new String(textEncryptor.get().decrypt(Base64.getDecoder().decode(sealed)), UTF_8));
        } catch (IllegalStateException | IllegalArgumentException foreign) {
            return Optional.empty();
        }
    }

    /**
     * Returns the HMAC that stands for a row's key in Redis. It is repeatable, and reveals nothing without the secret.
     */
    public byte[] digest(byte[] id) {
        return HexFormat.of()
                .formatHex(digests.get().hashBytes(id).asBytes(), 0, DIGEST_BYTES)
                .getBytes(US_ASCII);
    }

    byte[] seal(byte[] note) {
        // A ciphertext cannot be packed, and Redis stores only short values compactly.
        return encryptor.get().encrypt(Bytes.concat(new byte[] {PACKED}, Packing.pack(note)));
    }

    /** Decrypts a note. One that was not encrypted with this secret comes back empty, like a missing note. */
    byte[] open(byte[] sealed) {
        try {
            byte[] note = sealed.length == 0 ? sealed : encryptor.get().decrypt(sealed);
            return note.length > 0 && note[0] == PACKED
                    ? Packing.unpack(Arrays.copyOfRange(note, 1, note.length))
                    : note;
        } catch (IllegalStateException | IllegalArgumentException foreign) {
            return new byte[0];
        }
    }
}
