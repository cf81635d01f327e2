package io.millrace.ui;

import io.millrace.model.problem.Fix;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every template has as {@code shell}: who is looking, and where they can go. */
public record PageShell(
        @Nullable Caller caller, String path, @Nullable String flash) {
    private static final List<Place> SECTIONS = List.of(
            new Place("Notifications", "notifications", "bell", Permission.VIEW),
            new Place("Webhooks", "webhooks", "webhook", Permission.ADMINISTER),
            new Place("Users", "users", "users", Permission.ADMINISTER),
            new Place("Audit", "audit", "audit", Permission.ADMINISTER));

    private static final String OVERVIEW = "overview";
    private static final List<Place> TABS = List.of(
            new Place("Overview", OVERVIEW, "", Permission.VIEW),
            new Place("Look up", "lookup", "", Permission.READ_ROWS),
            new Place("Stream tail", "tail", "", Permission.READ_ROWS),
            new Place("Verify", "verify", "", Permission.VIEW),
            new Place("Connections", "connections", "", Permission.VIEW),
            new Place("Add tables", "tables", "", Permission.MANAGE),
            new Place("Groups", "groups", "", Permission.VIEW),
            new Place("Schedules", "schedules", "", Permission.VIEW),
            new Place("As code", "code", "", Permission.VIEW));

    static PageShell of(HttpServletRequest request, HttpServletResponse response) {
        return new PageShell(
                Caller.current().orElse(null),
                request.getRequestURI(),
                Htmx.sent(request) ? null : Flash.take(request, response));
    }

    public boolean loggedIn() {
        return caller != null;
    }

    public String username() {
        return caller == null ? "" : caller.username();
    }

    /** In a template, {@code shell.may('MANAGE')}. */
    public boolean may(Permission permission) {
        return caller != null && caller.may(permission);
    }

    /** @param inDocument true on a page about a pipeline that a document defines; null on pages that do not say */
    public List<Fix.Paragraph> paragraphs(Fix fix, @Nullable Boolean inDocument) {
        return fix.paragraphs(new UiWording(Boolean.TRUE.equals(inDocument)));
    }

    public List<Link> navigation() {
        List<Link> sections = SECTIONS.stream()
                .filter(place -> may(place.needs()))
                .map(place -> place.link("/ui/" + place.id(), path.startsWith("/ui/" + place.id())))
                .toList();
        boolean elsewhere = path.startsWith("/ui/account") || sections.stream().anyMatch(Link::current);
        return Stream.concat(Stream.of(new Link("Pipelines", "/ui", "pipeline", !elsewhere)), sections.stream())
                .toList();
    }

    public List<Link> tabs(String pipelineId, String current) {
        return TABS.stream()
                .filter(place -> may(place.needs()))
                .map(place -> place.link(
                        "/ui/pipelines/" + pipelineId + (place.id().equals(OVERVIEW) ? "" : "/" + place.id()),
                        place.id().equals(current)))
                .toList();
    }

    public record Link(String label, String path, String icon, boolean current) {}

    private record Place(String label, String id, String icon, Permission needs) {
        Link link(String path, boolean current) {
            return new Link(label, path, icon, current);
        }
    }
}
