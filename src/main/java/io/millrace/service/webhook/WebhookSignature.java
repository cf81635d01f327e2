package io.millrace.service.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import java.security.GeneralSecurityException;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.security.crypto.keygen.KeyGenerators;

/** Signs as the Standard Webhooks specification says, so that receivers can use its libraries. */
final class WebhookSignature {

    private static final String ALGORITHM = "HmacSHA256";
    private static final String BASE64_PREFIX = "whsec_";
    private static final int MIN_KEY_BYTES = 16;
    private static final int MAX_KEY_BYTES = 512;

    private WebhookSignature() {}

    static Secret newSecret() {
        return new Secret(BASE64_PREFIX
                + Base64.getEncoder()
                        .encodeToString(KeyGenerators.secureRandom(32).generateKey()));
    }

    static Secret checked(Secret secret) {
        int length = key(secret).length;
        if (length < MIN_KEY_BYTES || length > MAX_KEY_BYTES) {
            throw Refusal.invalid(
                    "'secret' is too " + (length < MIN_KEY_BYTES ? "short." : "long."),
                    "Give " + MIN_KEY_BYTES + " to " + MAX_KEY_BYTES + " bytes, or leave it out to get a random one.");
        }
        return secret;
    }

    static String of(Secret secret, String deliveryId, long epochSeconds, String body) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key(secret), ALGORITHM));
            byte[] signed = (deliveryId + "." + epochSeconds + "." + body).getBytes(UTF_8);
            return "v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed));
        } catch (GeneralSecurityException impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static byte[] key(Secret secret) {
        String text = secret.reveal();
        try {
            return text.startsWith(BASE64_PREFIX)
                    ? Base64.getDecoder().decode(text.substring(BASE64_PREFIX.length()))
                    : text.getBytes(UTF_8);
        } catch (IllegalArgumentException notBase64) {
            throw Refusal.invalid(
                    "'secret' begins with " + BASE64_PREFIX + ", but the rest is not Base64.", "Copy it again, whole.");
        }
    }
}
