package io.millrace.ui.setup;

import io.millrace.model.problem.Problem;
import io.millrace.service.inspect.Preview;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** What the first rows of a table would become. */
record PreviewPane(
        List<String> keys, List<Row> rows, @Nullable Problem problem) {
    private static final int LONGEST_VALUE = 4000;

    /** @param key its key columns and their values */
    record Row(String key, Preview.Outcome outcome, List<Command> commands, String error) {}

    /**
     * @param head the command up to its fields, if it has any; else all of it but its name and key
     */
    record Command(String name, String key, String head, List<FormValues.Pair> fields) {
        static Command of(List<String> whole) {
            List<String> words = whole.stream()
                    .map(word -> StringUtils.truncate(word, LONGEST_VALUE))
                    .toList();
            int firstField = switch (words.get(0)) {
                case "HSET" -> 2;
                case "XADD" -> 3 + words.subList(2, words.size()).indexOf("*");
                default -> words.size();
            };
            return new Command(
                    words.get(0),
                    words.get(1),
                    String.join(" ", words.subList(2, firstField)),
                    IntStream.iterate(firstField, at -> at + 1 < words.size(), at -> at + 2)
                            .mapToObj(at -> new FormValues.Pair(words.get(at), words.get(at + 1)))
                            .toList());
        }
    }

    static PreviewPane of(List<String> keys, Preview.OfTarget preview) {
        return new PreviewPane(
                keys, preview.rows().stream().map(PreviewPane::row).toList(), null);
    }

    private static Row row(Preview.OfRow row) {
        return new Row(
                row.key().entrySet().stream()
                        .map(part -> part.getKey() + " = " + part.getValue())
                        .collect(Collectors.joining(", ")),
                row.outcome(),
                row.commands().stream().map(Command::of).toList(),
                row.error());
    }
}
