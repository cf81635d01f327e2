package io.millrace.security;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Names a handler's action in the audit trail. Without it the method's name is used, as in "Delete pipeline". */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Audited {
    /** Keeps a handler that changes nothing out of the audit trail. */
    String NEVER = "";

    String value();
}
