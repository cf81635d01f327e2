package io.millrace.service.orchestration;

/**
 * A named set of a pipeline's entities. Each entity is in exactly one group.
 *
 * @param color {@code #rrggbb} or {@code #rrggbbaa}
 */
public record Group(String id, String name, String description, String color) {

    public static final String NO_COLOR = "#00000000";

    /** The group of all entities that were put in no other. */
    public static final Group DEFAULT = new Group("_default", "default", "", NO_COLOR);

    public boolean isDefault() {
        return id.equals(DEFAULT.id);
    }
}
