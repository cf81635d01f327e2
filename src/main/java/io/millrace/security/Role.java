package io.millrace.security;

/** A user's role. Each role may do all that the later ones may. */
public enum Role {
    SUPER_ADMIN("Super admin", "Does all that a Manager does, manages users, and reads the audit trail."),
    MANAGER("Manager", "Changes and runs pipelines, and sees their rows."),
    VIEWER("Viewer", "Sees configuration and status, but no rows. Changes nothing.");

    private final String label;
    private final String summary;

    Role(String label, String summary) {
        this.label = label;
        this.summary = summary;
    }

    public String label() {
        return label;
    }

    public String summary() {
        return summary;
    }

    boolean grants(Permission permission) {
        return switch (permission) {
            case NONE, SCRAPE, VIEW, OWN_ACCOUNT -> true;
            case READ_ROWS, MANAGE -> this != VIEWER;
            case ADMINISTER -> this == SUPER_ADMIN;
        };
    }
}
