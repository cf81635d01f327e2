package io.millrace.security;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A handler's action in the audit trail. Without this it is the method's name: "Delete pipeline". */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Audited {
    /** For a handler that only checks, and changes nothing. */
    String NEVER = "";

    String value();
}
