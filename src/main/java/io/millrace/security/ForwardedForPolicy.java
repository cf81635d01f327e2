package io.millrace.security;

import org.apache.catalina.Container;
import org.apache.catalina.Valve;
import org.apache.catalina.valves.RemoteIpValve;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/**
 * Trusts {@code X-Forwarded-For} only from proxies that the configuration names. Spring trusts any private address, and
 * does so by default on Kubernetes, so any pod could evade the login throttle and choose its address in the audit
 * trail. A forwarded scheme or host affects only the sender's own answer, and so is still used.
 */
@Component
final class ForwardedForPolicy implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    /** No request can have this header, since a header's name cannot hold a space. */
    private static final String NO_HEADER = "no header";

    private final boolean proxiesAreNamed;

    ForwardedForPolicy(Environment environment) {
        proxiesAreNamed = !environment
                .getProperty("server.tomcat.remoteip.internal-proxies", "")
                .isBlank();
    }

    @Override
    public void customize(TomcatServletWebServerFactory tomcat) {
        if (!proxiesAreNamed) {
            // Spring adds the valve only when it creates the server, and puts it on the engine, above the context's
            // host.
            tomcat.addContextCustomizers(
                    context -> ignoreAddresses(context.getParent().getParent()));
        }
    }

    private static void ignoreAddresses(Container engine) {
        for (Valve valve : engine.getPipeline().getValves()) {
            if (valve instanceof RemoteIpValve forwarding) {
                forwarding.setRemoteIpHeader(NO_HEADER);
            }
        }
    }
}
