package io.millrace.redis.connection;

import static io.millrace.model.problem.Fix.setting;

import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks the sentinels which server is the primary. */
final class Sentinels {
    private final String name;
    private final SeedServers candidates;
    private final RedisEndpoints endpoints;
    private @Nullable RedisLink link;

    Sentinels(String name, List<Address> addresses, RedisEndpoints endpoints) {
        this.name = name;
        this.candidates = new SeedServers(addresses);
        this.endpoints = endpoints;
    }

    synchronized Address primary() {
        if (link != null) {
            try {
                return ask(link);
            } catch (ProblemException e) {
                link = null;
            }
        }
        return candidates.ask(address -> {
            RedisLink fresh = connect(address);
            Address primary = ask(fresh);
            link = fresh;
            return primary;
        });
    }

    /** Tries without a password first. Sentinels often have none although Redis has one, and then refuse any login. */
    private RedisLink connect(Address address) {
        try {
            return endpoints.connect(address, RedisEndpoint.Login.ANONYMOUS);
        } catch (ProblemException e) {
            if (e.problem().code() != Problem.Code.AUTHENTICATION) {
                throw e;
            }
            return endpoints.connect(address, RedisEndpoint.Login.ACCOUNT);
        }
    }

    private Address ask(RedisLink sentinel) {
        Reply reply = sentinel.callPromptly("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name);
        List<Reply> address = reply.items();
        if (address.size() == 2) {
            return new Address(
                    address.get(0).text(), Integer.parseInt(address.get(1).text()));
        }
        sentinel.close();
        if (reply.failedWith("ERR unknown command")) {
            throw new Problem(
                            Problem.Code.TARGET_SETUP,
                            "The server at " + sentinel.address() + " is not a sentinel.",
                            Fix.of("Give the sentinels' addresses, or leave {} blank.", setting("sentinelMaster")))
                    .exception();
        }
        sentinel.expect(reply);
        throw new Problem(
                        Problem.Code.TARGET_SETUP,
                        "The sentinel at " + sentinel.address() + " knows no primary named '" + name + "'.",
                        Fix.of("Set {} to a name that SENTINEL MASTERS lists.", setting("sentinelMaster")))
                .exception();
    }
}
