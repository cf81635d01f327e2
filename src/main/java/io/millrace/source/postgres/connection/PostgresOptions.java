package io.millrace.source.postgres.connection;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.Role;
import io.millrace.model.pipeline.SettingType;
import java.util.List;
import java.util.Map;

/** The settings that a PostgreSQL agent takes with its credentials. */
public final class PostgresOptions {
    public static final Setting<String> PUBLICATION_NAME = Setting.option(
            "publicationName",
            SettingType.TEXT,
            "",
            Role.FILTERS_LOG,
            Map.of(
                    "label",
                    "Publication",
                    "hint",
                    "One that a DBA made, if the role does not own the tables.",
                    "default",
                    "Millrace makes its own"));
    public static final Setting<String> SLOT_NAME = Setting.option(
            "slotName",
            SettingType.TEXT,
            "",
            Role.NAMES_LOG,
            Map.of("label", "Replication slot", "default", "Millrace makes its own"));
    public static final Setting<String> REPLICATION_HOST = Setting.option(
            "replicationHost",
            SettingType.TEXT,
            "",
            Role.NONE,
            Map.of(
                    "label",
                    "Replication host",
                    "hint",
                    "The server itself, if the host above is a pooler.",
                    "default",
                    "Same as the host"));
    public static final Setting<Long> REPLICATION_PORT = Setting.option(
            "replicationPort",
            SettingType.number(0, 65_535),
            0L,
            Role.NONE,
            Map.of("label", "Replication port", "default", "Same as the port"));
    public static final Setting<ChannelBinding> CHANNEL_BINDING = Setting.option(
            "channelBinding",
            SettingType.choice(ChannelBinding.class),
            ChannelBinding.PREFER,
            Role.IDENTIFIES_SERVER,
            Map.of("label", "Channel binding", "DISABLE", "Off", "PREFER", "If the server can", "REQUIRE", "Required"));

    public static final List<Setting<?>> ALL = List.of(
            PUBLICATION_NAME,
            SLOT_NAME,
            REPLICATION_HOST,
            REPLICATION_PORT,
            Setting.OPTIONAL_TLS,
            Setting.VERIFY_HOST_NAME,
            CHANNEL_BINDING);

    private PostgresOptions() {}

    public enum ChannelBinding {
        DISABLE,
        PREFER,
        REQUIRE
    }
}
