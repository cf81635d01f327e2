package io.millrace.model.pipeline;

import org.jspecify.annotations.Nullable;

/**
 * Whether a connection is encrypted, and whom it trusts.
 *
 * @param trustAnyCertificate encrypt, but check neither the certificate nor the host name
 * @param trust the certificates to trust; null for the JVM's
 * @param identity the client's own key and certificate, for mutual TLS
 */
public record Tls(
        boolean enabled,
        boolean trustAnyCertificate,
        @Nullable Material trust,
        @Nullable Material identity) {

    public static final Tls OFF = new Tls(false, false, null, null);
    public static final Tls UNCHECKED = new Tls(true, true, null, null);

    /**
     * A PEM, PKCS12 or JKS file.
     *
     * @param path where it is on the service's machine; empty if it comes as an upload
     * @param upload the uploaded file in Base64; empty until it has arrived
     */
    public record Material(String path, Secret upload, Secret password) {}
}
