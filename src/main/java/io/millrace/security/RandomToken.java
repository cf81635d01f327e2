package io.millrace.security;

import java.util.HexFormat;
import org.springframework.security.core.token.Sha512DigestUtils;
import org.springframework.security.crypto.keygen.KeyGenerators;

/** Secrets that nobody can guess, so a fast hash protects them in the store. */
final class RandomToken {
    private RandomToken() {}

    static String ofBytes(int bytes) {
        return HexFormat.of().formatHex(KeyGenerators.secureRandom(bytes).generateKey());
    }

    static String hash(String token) {
        return Sha512DigestUtils.shaHex(token);
    }
}
