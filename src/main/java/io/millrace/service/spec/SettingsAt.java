package io.millrace.service.spec;

import io.millrace.model.pipeline.Setting;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a map of texts as the settings that a document may give at that place. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.PARAMETER})
public @interface SettingsAt {
    Setting.Place value();
}
