package io.millrace.model.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A column of a source table.
 *
 * @param id identifies the column within its table across renames; {@link #UNKNOWN_ID} if the source can no longer tell
 * @param sourceType the source's name for the base type, without modifiers: {@code uuid}, {@code bytea[]}
 * @param logged false if the source's log never carries the value, as with a generated column
 */
public record Column(int id, String name, DataType type, String sourceType, boolean logged) {
    public static final int UNKNOWN_ID = 0;
    /** The {@code sourceType} of a column that {@link #spreads()}. */
    public static final String DOCUMENT = "document";

    private static final String DOCUMENT_WITH_ONLY = DOCUMENT + " with only";
    private static final String DOCUMENT_WITHOUT = DOCUMENT + " without";
    private static final String MEMBER = "member of a document";

    /** Returns the column that stands in a mapping for one member of a document column. */
    public static Column member(String name) {
        return new Column(UNKNOWN_ID, name, DataType.MAP, MEMBER, true);
    }

    /**
     * Returns whether this is a document column: it holds a compact JSON object of any shape, whose members are written
     * as if each were a column.
     */
    public boolean spreads() {
        return type == DataType.MAP && (sourceType.equals(DOCUMENT) || sourceType.startsWith(DOCUMENT + " with"));
    }

    /**
     * Returns this document column with only the given members. The selection becomes part of the type, as in
     * {@code document without password taxId}, so that the journal records what its rows lack.
     */
    public Column holding(MemberSelection members) {
        String names = members.listed().stream()
                .sorted()
                .map(name -> " " + URLEncoder.encode(name, UTF_8))
                .collect(Collectors.joining());
        String narrowed = (members.onlyListed() ? DOCUMENT_WITH_ONLY : DOCUMENT_WITHOUT) + names;
        return members.equals(MemberSelection.ALL) ? this : new Column(id, name, type, narrowed, logged);
    }

    /**
     * Returns the members that this document column holds, which is all of them unless it comes from {@link #holding}.
     */
    public MemberSelection heldMembers() {
        boolean only = sourceType.startsWith(DOCUMENT_WITH_ONLY);
        if (!only && !sourceType.startsWith(DOCUMENT_WITHOUT)) {
            return MemberSelection.ALL;
        }
        String names = sourceType.substring((only ? DOCUMENT_WITH_ONLY : DOCUMENT_WITHOUT).length());
        Set<String> listed = Stream.of(names.split(" ", -1))
                .skip(1)
                .map(name -> URLDecoder.decode(name, UTF_8))
                .collect(Collectors.toSet());
        return new MemberSelection(only, listed, Map.of());
    }

    public boolean standsForMember() {
        return type == DataType.MAP && sourceType.equals(MEMBER);
    }
}
