package io.millrace;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.context.properties.ConfigurationPropertiesScan;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;

@SpringBootApplication(proxyBeanMethods = false)
@ConfigurationPropertiesScan
public class MillraceApplication {
    private static final Logger log = LoggerFactory.getLogger(MillraceApplication.class);

    public static void main(String[] args) {
        SpringApplication.run(MillraceApplication.class, args);
    }

    @EventListener
    void announce(ApplicationReadyEvent ready) {
        Environment environment = ready.getApplicationContext().getEnvironment();
        log.info("Millrace is ready on port {}.", environment.getProperty("local.server.port"));
    }
}
