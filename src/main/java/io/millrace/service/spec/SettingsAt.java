package io.millrace.service.spec;

import java.lang.annotation.Target;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import io.millrace.model.pipeline.Setting;

/** Marks a map of texts as the settings that a document may give at that place. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.PARAMETER})
public @interface SettingsAt {
    Setting.Place value();
}
