package io.millrace.ui.setup;

import io.millrace.model.pipeline.AgentKind;
import java.util.Arrays;
import java.util.List;

/** An agent's kind, as a tile and a form present it. */
record AgentTile(AgentKind kind, String label, String blurb, String icon, String port, String sampleUrl) {
    static AgentTile of(AgentKind kind) {
        String mysql = "mysql://user:password@host:3306/database";
        String redis = "redis://user:password@host:6379/0";
        return switch (kind) {
            case POSTGRESQL ->
                new AgentTile(
                        kind,
                        "PostgreSQL",
                        "14 and later",
                        "database",
                        "5432",
                        "postgresql://user:password@host:5432/database");
            case MYSQL -> new AgentTile(kind, "MySQL", "8.0 and later", "database", "3306", mysql);
            case MARIADB -> new AgentTile(kind, "MariaDB", "10.11 and later", "database", "3306", mysql);
            case MONGODB ->
                new AgentTile(
                        kind,
                        "MongoDB",
                        "6.0 and later, replica set",
                        "layers",
                        "27017",
                        "mongodb://user:password@host:27017/database");
            case REDIS ->
                new AgentTile(
                        kind,
                        "Redis keys",
                        "A hash for each row, or any other structure, kept equal to the table",
                        "key",
                        "6379",
                        redis);
            case REDIS_STREAMS ->
                new AgentTile(
                        kind,
                        "Redis Streams",
                        "An entry for each change, in commit order, for consumers to read",
                        "stream",
                        "6379",
                        redis);
        };
    }

    static List<AgentTile> all(boolean sources) {
        return Arrays.stream(AgentKind.values())
                .filter(kind -> kind.isSource() == sources)
                .map(AgentTile::of)
                .toList();
    }
}
