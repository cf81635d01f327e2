package io.millrace.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** Computes SHA-256 digests. */
public final class Sha256 {
    private Sha256() {}

    /** Returns the digest of the text's UTF-8 bytes. */
    public static byte[] of(String text) {
        return Hashing.sha256().hashString(text, UTF_8).asBytes();
    }
}
