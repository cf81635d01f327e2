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
 * @param id survives a rename, within one table; {@link #UNKNOWN_ID} where the source can no longer tell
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

    /** Stands in a mapping for a member of the column that {@link #spreads()}. */
    public static Column member(String name) {
        return new Column(UNKNOWN_ID, name, DataType.MAP, MEMBER, true);
    }

    /** Whether it holds a compact JSON object of any shape, whose members are written as if each were a column. */
    public boolean spreads() {
        return type == DataType.MAP && (sourceType.equals(DOCUMENT) || sourceType.startsWith(DOCUMENT + " with"));
    }

    /**
     * This document column with only those members. The choice becomes part of the type, as in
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

    /** The members that this document column holds: all, unless it comes from {@link #holding}. */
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
