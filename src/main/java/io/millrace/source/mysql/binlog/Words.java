package io.millrace.source.mysql.binlog;

import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.List;

/** A part of a statement, which is read from left to right. Beyond its end there is only {@link Word#NONE}. */
final class Words {
    private final List<Word> words;
    private int at;

    Words(List<Word> words) {
        this.words = words;
    }

    boolean atEnd() {
        return at >= words.size();
    }

    /** The keyword that comes next. */
    String peek() {
        return ahead(0).keyword();
    }

    Word next() {
        Word word = ahead(0);
        at++;
        return word;
    }

    /** Passes over those keywords if they all come next, and says whether they did. */
    boolean accept(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!ahead(i).keyword().equals(keywords[i])) {
                return false;
            }
        }
        at += keywords.length;
        return true;
    }

    /** @param schema for a name that has none */
    TableName table(String schema) {
        String first = next().text();
        return accept(".") ? new TableName(first, next().text()) : new TableName(schema, first);
    }

    /** Reads what is between the parentheses that come next. It is empty if none do. */
    Words group() {
        if (!accept("(")) {
            return new Words(List.of());
        }
        int start = at;
        for (int depth = 1; depth > 0 && !atEnd(); ) {
            depth += nesting(next());
        }
        return new Words(words.subList(start, Math.max(start, at - 1)));
    }

    /** Reads up to those keywords outside parentheses, or else to the end. */
    Words until(String... keywords) {
        int start = Math.min(at, words.size());
        for (int depth = 0; !atEnd(); depth += nesting(next())) {
            if (depth == 0 && accept(keywords)) {
                return new Words(words.subList(start, at - keywords.length));
            }
        }
        return new Words(words.subList(start, words.size()));
    }

    /** Reads the rest as a list with commas. */
    List<Words> items() {
        List<Words> items = new ArrayList<>();
        while (!atEnd()) {
            items.add(until(","));
        }
        return items;
    }

    /** What has not been read yet. */
    List<Word> rest() {
        return words.subList(Math.min(at, words.size()), words.size());
    }

    /** Whether the rest has those keywords in a row, at any depth. */
    boolean has(String... keywords) {
        Words search = new Words(rest());
        while (!search.atEnd()) {
            if (search.accept(keywords)) {
                return true;
            }
            search.next();
        }
        return false;
    }

    private Word ahead(int distance) {
        return at + distance < words.size() ? words.get(at + distance) : Word.NONE;
    }

    private static int nesting(Word word) {
        return word.keyword().equals("(") ? 1 : word.keyword().equals(")") ? -1 : 0;
    }
}
