package io.millrace.model.problem;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to do about a problem: sentences in which each statement to run, action to take and setting to change is a
 * part of its own. An edge can thus offer a statement for copying, and name an action or a setting as its users know it.
 *
 * <pre>{@code
 * Fix.of("{} to copy the table again, or {}.", action(Action.REDO), set("onTargetLoss", "REBUILD"))
 * }</pre>
 */
public record Fix(List<Part> parts) {
    public static final Fix NONE = new Fix(List.of());

    /**
     * @param template has a {@code {}} for each part. Where there are parts, it must hold nothing that a user wrote;
     *     pass that as a {@link #text}.
     */
    public static Fix of(String template, Part... parts) {
        String[] texts = parts.length == 0 ? new String[] {template} : template.split("\\{}", -1);
        if (texts.length != parts.length + 1) {
            throw new IllegalArgumentException("The template does not take " + parts.length + " parts: " + template);
        }
        List<Part> all = new ArrayList<>();
        for (int i = 0; i < texts.length; i++) {
            if (!texts[i].isEmpty()) {
                all.add(text(texts[i]));
            }
            if (i < parts.length) {
                all.add(parts[i]);
            }
        }
        return new Fix(List.copyOf(all));
    }

    /** A fix that is one statement after some words, such as "Run as a superuser:". */
    public static Fix run(String lead, String statement) {
        return new Fix(List.of(text(lead + " "), statement(statement)));
    }

    public static Fix run(String lead, List<String> statements) {
        return statements.stream()
                .map(each -> new Fix(List.of(statement(each))))
                .reduce(of(lead), Fix::then);
    }

    public static Part text(String text) {
        return new Text(text);
    }

    public static Part statement(String statement) {
        return new Statement(statement);
    }

    public static Part action(Action action, String... ids) {
        return new Request(action, List.of(ids));
    }

    /** Reads as a noun: the setting's name or label. */
    public static Part setting(String name) {
        return new SettingName(name);
    }

    /** Reads as an instruction, such as "set enableTls to true". */
    public static Part set(String name, Object value) {
        return new SettingChange(name, value.toString());
    }

    /** This fix, followed by further sentences. */
    public Fix then(Fix next) {
        if (parts.isEmpty() || next.parts.isEmpty()) {
            return parts.isEmpty() ? next : this;
        }
        return new Fix(Stream.of(parts, List.of(text(" ")), next.parts)
                .flatMap(List::stream)
                .toList());
    }

    public Fix then(String template, Part... next) {
        return then(of(template, next));
    }

    /** In the order in which they are to be run. */
    public List<String> statements() {
        return parts.stream()
                .flatMap(part -> part instanceof Statement found ? Stream.of(found.statement()) : Stream.empty())
                .toList();
    }

    public boolean hasStatementOrAction() {
        return parts.stream().anyMatch(part -> part instanceof Statement || part instanceof Request);
    }

    /** The fix as an edge words it, cut after each statement. */
    public List<Paragraph> paragraphs(Wording wording) {
        List<Paragraph> paragraphs = new ArrayList<>();
        StringBuilder words = new StringBuilder();
        for (Part part : parts) {
            if (part instanceof Statement found) {
                paragraphs.add(new Paragraph(words.toString().strip(), found.statement()));
                words.setLength(0);
            } else if (part instanceof Text text) {
                words.append(text.text());
            } else if (part instanceof SettingName name) {
                words.append(wording.setting(name.setting()));
            } else if (part instanceof SettingChange change) {
                appendInstruction(words, wording.change(change.setting(), change.value()));
            } else if (part instanceof Request request) {
                appendInstruction(words, wording.action(request.action(), request.ids()));
            }
        }
        if (!words.toString().isBlank()) {
            paragraphs.add(new Paragraph(words.toString().strip(), null));
        }
        return paragraphs;
    }

    /** The fix as an edge words it, on one line. */
    public String describe(Wording wording) {
        return String.join(
                " ", paragraphs(wording).stream().map(Paragraph::toString).toList());
    }

    @Override
    public String toString() {
        return describe(Wording.PLAIN);
    }

    /** Gives the instruction a capital if it begins a sentence. */
    private static void appendInstruction(StringBuilder words, String instruction) {
        String before = words.toString().strip();
        boolean begins = before.isEmpty() || before.endsWith(".") || before.endsWith("?");
        words.append(begins ? Character.toUpperCase(instruction.charAt(0)) + instruction.substring(1) : instruction);
    }

    /** Some words, and the statement that follows them if there is one. */
    public record Paragraph(String words, @Nullable String statement) {
        /** A statement that no semicolon ends is put in backticks, so that a reader sees where it ends. */
        @Override
        public String toString() {
            return statement == null
                    ? words
                    : (words + " " + (statement.endsWith(";") ? statement : "`" + statement + "`")).strip();
        }
    }

    /** The names of the types are stored. */
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    @JsonSubTypes({
        @JsonSubTypes.Type(name = "text", value = Text.class),
        @JsonSubTypes.Type(name = "statement", value = Statement.class),
        @JsonSubTypes.Type(name = "action", value = Request.class),
        @JsonSubTypes.Type(name = "setting", value = SettingName.class),
        @JsonSubTypes.Type(name = "change", value = SettingChange.class)
    })
    public sealed interface Part {}

    record Text(String text) implements Part {}

    /** SQL, or a command for Redis or mongosh. It has no placeholder, and runs when it is sent as one command. */
    record Statement(String statement) implements Part {}

    record Request(Action action, List<String> ids) implements Part {}

    /** @param setting its key in a pipeline document */
    record SettingName(String setting) implements Part {}

    record SettingChange(String setting, String value) implements Part {}
}
