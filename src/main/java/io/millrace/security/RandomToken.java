package io.millrace.security;

import com.nimbusds.jose.util.Base64URL;
import io.millrace.util.Sha256;
import java.util.HexFormat;
import org.springframework.security.crypto.keygen.KeyGenerators;

/** Generates random secrets. Nobody can guess them, so a fast hash is enough to protect them in the store. */
final class RandomToken {
    private RandomToken() {}

    static String ofBytes(int bytes) {
        return HexFormat.of().formatHex(KeyGenerators.secureRandom(bytes).generateKey());
    }

    /** Returns the SHA-256 hash in the encoding that PKCE calls S256. */
    static String hash(String token) {
        return Base64URL.encode(Sha256.of(token)).toString();
    }
}
