package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.util.Base64URL;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.springframework.security.crypto.keygen.KeyGenerators;

/** Secrets that nobody can guess, so a fast hash protects them in the store. */
final class RandomToken {
    private RandomToken() {}

    static String ofBytes(int bytes) {
        return HexFormat.of().formatHex(KeyGenerators.secureRandom(bytes).generateKey());
    }

    /** SHA-256, in the form that PKCE calls S256. */
    static String hash(String token) {
        try {
            return Base64URL.encode(MessageDigest.getInstance("SHA-256").digest(token.getBytes(UTF_8)))
                    .toString();
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
