package io.millrace.transform.expression;

import static io.millrace.transform.expression.Parameter.ANY;
import static io.millrace.transform.expression.Parameter.INT;
import static io.millrace.transform.expression.Parameter.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.millrace.model.pipeline.Secret;

/** The built-in functions that mask and hash personal data. */
final class PrivacyFunctions {
    private static final int MIN_KEY_LENGTH = 16;

    private PrivacyFunctions() {}

    static void addTo(FunctionLibrary library, Secret hashKey) {
        library.add("mask", ValueType.STRING, STRING, text -> mask(text, 0, 0));
        library.add("mask", ValueType.STRING, STRING, INT, (text, last) -> mask(text, 0, last));
        library.add("mask", ValueType.STRING, STRING, INT, INT, PrivacyFunctions::mask);
        library.add("maskEmail", ValueType.STRING, STRING, PrivacyFunctions::maskEmail);
        library.add("sha256", ValueType.STRING, ANY, value -> hash(Hashing.sha256(), value));
        if (hashKey.reveal().length() < MIN_KEY_LENGTH) {
            library.withhold(
                    "hmac",
                    "Start Millrace with a secret of " + MIN_KEY_LENGTH + " or more characters in MILLRACE_HASH_KEY.");
        } else {
            HashFunction keyed = Hashing.hmacSha256(hashKey.reveal().getBytes(UTF_8));
            library.add("hmac", ValueType.STRING, ANY, value -> hash(keyed, value));
        }
    }

    /** A text so short that all of it would show is hidden altogether. */
    private static String mask(String text, long first, long last) {
        int length = TextFunctions.length(text);
        if (first < 0 || last < 0 || first >= length - last) {
            return "*".repeat(length);
        }
        return TextFunctions.substring(text, 0, first)
                + "*".repeat((int) (length - first - last))
                + TextFunctions.substring(text, length - last, length);
    }

    private static String maskEmail(String address) {
        int at = address.lastIndexOf('@');
        return at < 0 ? mask(address, 0, 0) : mask(address.substring(0, at), 1, 0) + address.substring(at);
    }

    private static String hash(HashFunction function, Object value) {
        return function.hashBytes(
                        value instanceof byte[] bytes
                                ? bytes
                                : TextForms.write(value).getBytes(UTF_8))
                .toString();
    }
}
