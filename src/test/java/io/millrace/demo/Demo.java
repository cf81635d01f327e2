package io.millrace.demo;

import io.millrace.MillraceApplication;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.Waits;
import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Profile;

/**
 * Millrace between a real PostgreSQL and a real Redis, all on loopback, with a small shop that keeps changing.
 *
 * <p>The first annotation makes Maven's plugin choose this main class over the benchmark's. Naming it in the pom would
 * name it for {@code spring-boot:run} too. The second keeps it out of every application context.
 */
@SpringBootApplication(proxyBeanMethods = false)
@Profile("never")
public final class Demo {
    private static final int USUAL_PORT = 1717;

    private Demo() {}

    public static void main(String[] arguments) {
        DemoServers servers = DemoServers.start();
        Shop shop = Shop.seed(servers.database());

        int port = Loopback.isFree(USUAL_PORT) ? USUAL_PORT : Loopback.freePort();
        String password = UUID.randomUUID().toString().substring(0, 18);
        startMillrace(port, password);
        ApiClient api = ApiClient.anonymous(port).login("admin", password);
        replicate(api, servers);

        System.out.printf("""

                Millrace is copying a small shop to Redis, and the shop takes an order every second.

                  UI     %1$s/ui
                  API    %1$s/swagger-ui.html
                  Login  admin / %2$s

                A customer, as a hash:
                  %3$s HGETALL public::customers::1

                Change the row, and look again:
                  %4$s -c "UPDATE customers SET city = 'Turin' WHERE id = 1"

                The latest changes of the orders, as a stream:
                  %3$s XREVRANGE public:orders + - COUNT 2

                Ctrl-C stops all of it and removes its data.
                %n""", api.url(), password, servers.redisCli(), servers.psql());

        Thread trade = Thread.currentThread();
        ScratchFolder.beforeExit(trade::interrupt);
        shop.tradeUntilInterrupted();
    }

    /** Arguments outrank the environment, so the demo never opens a store that the user has configured. */
    private static void startMillrace(int port, String password) {
        SpringApplication application = new SpringApplication(MillraceApplication.class);
        application.setRegisterShutdownHook(false);
        ConfigurableApplicationContext context = application.run(
                "--server.address=" + Loopback.HOST,
                "--server.port=" + port,
                "--spring.datasource.url=",
                "--millrace.data-dir=" + ScratchFolder.folder("demo").resolve("data"),
                "--millrace.admin-password=" + password);
        ScratchFolder.beforeExit(() -> {
            // Ctrl-C reaches the two servers as well, and their loss is no news.
            context.getBean(LoggingSystem.class).setLogLevel("io.millrace", LogLevel.OFF);
            context.close();
        });
    }

    private static void replicate(ApiClient api, DemoServers servers) {
        PipelineClient pipeline = PipelineClient.create(() -> api, "shop");
        pipeline.addAgent("postgresql-cdc", servers.database().credentials());
        pipeline.addAgent("redis", servers.redis());
        pipeline.configure(pipeline.addAgent("redis-streams", servers.redis()), """
                {"trimStrategy": "MAXLEN", "trimMaxLen": 10000}""");
        pipeline.save("""
                {"table": "public.customers", "target": "redis"}""", """
                {"table": "public.products", "target": "redis"}""", "public.orders");
        pipeline.start();
        Waits.await()
                .until(
                        pipeline::statuses,
                        statuses -> statuses.stream()
                                .allMatch(status ->
                                        status.required("state").asString().equals("ACTIVE")));
    }
}
