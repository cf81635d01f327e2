package io.millrace.sync.control;

import io.millrace.pipeline.Refusal;
import io.millrace.pipeline.Secret;
import io.millrace.pipeline.Setting;
import io.millrace.pipeline.Tls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What follows the '?' of a {@code mongodb://} connection string. */
final class MongoParameters {
    /** The last three stand in most strings that people copy, and mean nothing to a reader. */
    static final List<String> KNOWN = List.of(
            "authSource", "replicaSet", "tls", "ssl", "tlsCAFile", "tlsInsecure", "retryWrites", "w", "appName");

    private MongoParameters() {}

    static Tls tls(Tls given, Map<String, String> parameters) {
        String authority = parameters.get("tlsCAFile");
        return new Tls(
                given.enabled() || isSet("tls", parameters) || isSet("ssl", parameters),
                given.trustAnyCertificate() || isSet("tlsInsecure", parameters),
                authority == null ? given.trust() : new Tls.Material(authority, Secret.NONE, Secret.NONE),
                given.identity());
    }

    /** @param database the string's own; as for every driver, the user is looked for there unless authSource is given */
    static Map<String, String> options(Map<String, String> given, Map<String, String> parameters, String database) {
        Map<String, String> options = new HashMap<>(given);
        if (!database.isEmpty()) {
            options.putIfAbsent(Setting.AUTH_SOURCE.name(), database);
        }
        for (String name : List.of(Setting.AUTH_SOURCE.name(), Setting.REPLICA_SET.name())) {
            if (parameters.containsKey(name)) {
                options.put(name, parameters.get(name));
            }
        }
        return options;
    }

    private static boolean isSet(String name, Map<String, String> parameters) {
        String value = parameters.getOrDefault(name, "false");
        if (!List.of("true", "false").contains(value)) {
            throw Refusal.invalid("The " + name + " of 'connectionString' is unknown.", "Give true or false.");
        }
        return value.equals("true");
    }
}
