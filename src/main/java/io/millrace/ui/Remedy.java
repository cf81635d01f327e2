package io.millrace.ui;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A remedy's words, and the statement in their midst that a user would copy. Parts that it lacks are empty. */
public record Remedy(String before, String statement, String after) {
    private static final Pattern SQL_OR_MONGOSH =
            Pattern.compile("(?<=: )(?:(?:ALTER|CREATE|DROP|GRANT|SELECT|SET) .*;|db\\.\\w+\\(.*\\))", Pattern.DOTALL);
    private static final Pattern ACL = Pattern.compile("Run `(ACL SETUSER [^`]+)` or, [^`]+`[^`]+`\\.");

    public static Remedy of(String text) {
        Matcher acl = ACL.matcher(text);
        if (acl.find()) {
            return new Remedy(
                    text.substring(0, acl.start()) + "Run:",
                    acl.group(1),
                    "A managed service takes the part from “on” as the user's access string."
                            + text.substring(acl.end()));
        }
        Matcher statement = SQL_OR_MONGOSH.matcher(text);
        return statement.find()
                ? new Remedy(
                        text.substring(0, statement.start()).strip(),
                        statement.group(),
                        text.substring(statement.end()).strip())
                : new Remedy(text, "", "");
    }
}
