package io.millrace.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.util.Base64;
import java.util.Collections;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

/**
 * Turns a {@link Tls} into what a client needs. Files are read on each call, so that a renewed certificate serves the
 * next connection. Checking the host name is the client's job. Every failure is a problem of the kind {@code TLS}.
 */
public final class TlsContexts {
    private static final int MAX_FILE_BYTES = 4 << 20;

    private TlsContexts() {}

    public static SSLContext context(Tls tls) {
        return managers(tls).createSslContext("TLS");
    }

    public static SslManagerBundle managers(Tls tls) {
        Tls.Material identity = tls.identity();
        Tls.Material trust = tls.trustAnyCertificate() ? null : tls.trust();
        String password = identity == null ? "" : identity.password().reveal();
        SslManagerBundle managers = SslManagerBundle.from(
                SslStoreBundle.of(load(identity, Use.IDENTITY), password, load(trust, Use.TRUST)),
                SslBundleKey.of(password));
        try {
            return SslManagerBundle.of(
                    managers.getKeyManagerFactory(),
                    tls.trustAnyCertificate()
                            ? InsecureTrustManagerFactory.INSTANCE
                            : managers.getTrustManagerFactory());
        } catch (IllegalStateException e) {
            throw Use.IDENTITY
                    .problem("has a key that its password does not open", "Give the key and the file one password.")
                    .exception(e);
        }
    }

    private static @Nullable KeyStore load(Tls.@Nullable Material material, Use use) {
        if (material == null) {
            return null;
        }
        byte[] file = read(material, use);
        String text = new String(file, ISO_8859_1);
        String password = material.password().reveal();
        try {
            KeyStore store = text.contains("-----BEGIN ") ? fromPem(text, password, use) : fromStore(file, password);
            if (store == null || !serves(store, use)) {
                throw use.problem("holds no " + use.content, use.remedy()).exception();
            }
            return store;
        } catch (IOException | GeneralSecurityException | IllegalStateException | IllegalArgumentException e) {
            // The cause is left out, because a parser's message may quote the file.
            throw e.getCause() instanceof UnrecoverableKeyException
                    ? use.problem("does not open with its password", "Correct the password.")
                            .exception()
                    : use.problem("has no " + use.content + " that can be read", use.remedy())
                            .exception();
        }
    }

    private static @Nullable KeyStore fromPem(String text, String password, Use use) {
        PemContent pem = PemContent.of(text);
        if (pem == null) {
            return null;
        }
        PrivateKey key = use == Use.IDENTITY ? pem.getPrivateKey(password.isEmpty() ? null : password) : null;
        return new PemSslStoreBundle(PemSslStore.of(null, null, password, pem.getCertificates(), key), null)
                .getKeyStore();
    }

    private static KeyStore fromStore(byte[] file, String password) throws IOException, GeneralSecurityException {
        // The JDK's PKCS12 store reads JKS too, and checks a JKS file's password only if it is given one.
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(new ByteArrayInputStream(file), password.isEmpty() ? null : password.toCharArray());
        if (store.size() == 0) {
            store.load(new ByteArrayInputStream(file), password.toCharArray());
        }
        return store;
    }

    private static boolean serves(KeyStore store, Use use) throws GeneralSecurityException {
        for (String alias : Collections.list(store.aliases())) {
            if (store.getCertificate(alias) != null && (use == Use.TRUST || store.isKeyEntry(alias))) {
                return true;
            }
        }
        return false;
    }

    private static byte[] read(Tls.Material material, Use use) {
        if (material.path().isEmpty()) {
            if (material.upload().isEmpty()) {
                throw use.problem("has not been uploaded yet", "Upload it.").exception();
            }
            return Base64.getDecoder().decode(material.upload().reveal());
        }
        Problem unreadable = use.problem(
                "cannot be read at " + material.path(),
                "Give the path of a file that Millrace may read on its own machine, or upload the file.");
        try {
            Path path = Path.of(material.path());
            // Opening a pipe or a device could wait for ever.
            if (!Files.isRegularFile(path)) {
                throw unreadable.exception();
            }
            try (InputStream in = Files.newInputStream(path)) {
                return in.readNBytes(MAX_FILE_BYTES);
            }
        } catch (IOException | InvalidPathException e) {
            throw unreadable.exception(e);
        }
    }

    private enum Use {
        TRUST("The file of trusted certificates", "certificate"),
        IDENTITY("The client's key file", "private key with its certificate");

        private final String subject;
        private final String content;

        Use(String subject, String content) {
            this.subject = subject;
            this.content = content;
        }

        Problem problem(String predicate, String remedy) {
            return new Problem(Problem.Code.TLS, subject + " " + predicate + ".", remedy);
        }

        String remedy() {
            return "Give a PEM, PKCS12 or JKS file that holds a " + content + ", and its password if it has one.";
        }
    }
}
