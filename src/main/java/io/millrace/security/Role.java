package io.millrace.security;

/** Each may do all that the later ones may. */
public enum Role {
    SUPER_ADMIN("Super admin"),
    MANAGER("Manager"),
    VIEWER("Viewer");

    private final String label;

    Role(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    boolean grants(Permission permission) {
        return switch (permission) {
            case NONE, SCRAPE, VIEW, OWN_ACCOUNT -> true;
            case READ_ROWS, MANAGE -> this != VIEWER;
            case ADMINISTER -> this == SUPER_ADMIN;
        };
    }
}
