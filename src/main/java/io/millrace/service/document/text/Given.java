package io.millrace.service.document.text;

import io.millrace.model.pipeline.Secret;

/**
 * A value, or where to get it.
 *
 * @param text the value, the variable's name, the file's path or the ciphertext
 */
public record Given(Origin origin, Secret text) {
    public static Given literal(String text) {
        return new Given(Origin.LITERAL, new Secret(text));
    }

    public enum Origin {
        LITERAL,
        ENV,
        FILE,
        ENCRYPTED
    }
}
