package io.millrace.transform.expression;

/** Thrown when an expression cannot be compiled. */
public final class InvalidExpression extends RuntimeException {
    static final String SEE_MANUAL = "docs/expressions.md lists the operators and functions.";

    private static final int CONTEXT = 40;

    private final String place;
    private final String remedy;

    /** @param offset where the mistake is, counted in code points */
    InvalidExpression(String text, int offset, String cause, String remedy) {
        this(placeOf(text, offset), cause, remedy);
    }

    private InvalidExpression(String place, String cause, String remedy) {
        super(cause);
        this.place = place;
        this.remedy = remedy;
    }

    /** Returns a failure at the same place, with a better explanation. */
    InvalidExpression explained(String cause, String betterRemedy) {
        return new InvalidExpression(place, cause, betterRemedy);
    }

    private static String placeOf(String text, int offset) {
        int[] characters = text.codePoints().toArray();
        int at = Math.max(0, Math.min(offset, characters.length));
        int from = Math.max(0, at - CONTEXT);
        String excerpt = new String(characters, from, at - from) + ">>>"
                + new String(characters, at, Math.min(CONTEXT, characters.length - at));
        return "at character " + (at + 1) + " (" + excerpt + ")";
    }

    /** Completes the sentence "It is not valid ...". */
    public String placeAndCause() {
        return place + ": " + getMessage() + ".";
    }

    public String remedy() {
        return remedy;
    }
}
