package io.millrace.target.format;

/** The names of Millrace's own keys. */
public final class OwnKeys {
    public static final String PREFIX = "millrace:";

    private OwnKeys() {}

    public static String checkpoint(String pipelineId, String agentId) {
        return PREFIX + pipelineId + ":" + agentId;
    }
}
