package io.millrace.model.pipeline;

import io.millrace.model.pipeline.Setting.Scope;
import io.millrace.model.pipeline.TlsParameters.SslMode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Describes the two targets, which differ only in their names and settings. */
final class RedisKind extends AgentKind {
    private final Tile tile;
    private final List<Setting<?>> settings;

    private RedisKind(String name, String tag, String title, Tile tile, Scope scope) {
        super(name, tag, title, 6379);
        this.tile = tile;
        settings = Setting.within(Scope.TARGETS, scope);
    }

    static AgentKind keys() {
        String hint = "A hash for each row, or any other structure, kept equal to the table";
        return new RedisKind("REDIS", "redis", "Redis", new Tile(1, "Redis keys", hint, "key"), Scope.KEYS);
    }

    static AgentKind streams() {
        String title = "Redis Streams";
        String hint = "An entry for each change, in commit order, for consumers to read";
        return new RedisKind(
                "REDIS_STREAMS", "redis-streams", title, new Tile(2, title, hint, "stream"), Scope.STREAMS);
    }

    @Override
    public boolean isSource() {
        return false;
    }

    @Override
    public Tile tile() {
        return tile;
    }

    @Override
    public List<Setting<?>> settings() {
        return settings;
    }

    @Override
    public boolean takesSeveralHosts() {
        return true;
    }

    @Override
    public List<String> schemes() {
        return List.of("redis", "rediss", "valkey", "valkeys");
    }

    @Override
    public String sampleUrl() {
        return "redis://user:password@host:6379/0";
    }

    @Override
    public List<Parameter> impliedBy(String scheme) {
        return scheme.matches("rediss|valkeys") ? List.of(new Parameter("tls", "true")) : List.of();
    }

    @Override
    public Optional<Client> client() {
        return Optional.of(new Client(
                List.of("redis-cli", "valkey-cli"),
                Map.of("-h", "host", "-p", "port", "-a", "password", "-n", "dbname", "-u", "dbname", "-c", "cluster"),
                Set.of("insecure", "cluster"),
                variable -> variable.equals("REDISCLI_AUTH") ? "password" : variable));
    }

    @Override
    public boolean readParameter(String name, Parameter parameter, TlsParameters tls, Map<String, String> options) {
        switch (name) {
            case "cacert", "ssl_ca_certs" -> tls.trustFile(parameter.value());
            case "insecure" -> tls.acceptAnyCertificate(parameter.isOn());
            case "ssl_cert_reqs" -> {
                tls.acceptAnyCertificate(parameter
                        .oneOf("required", "none", "CERT_REQUIRED", "CERT_NONE")
                        .matches("none|CERT_NONE"));
                tls.demand(SslMode.VERIFY_FULL);
            }
            case "protocol" -> parameter.oneOf("2", "3");
            default -> {
                return false;
            }
        }
        return true;
    }
}
