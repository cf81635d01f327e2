package io.millrace.service.document.text;

import io.millrace.model.pipeline.Setting;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a map of texts as the settings that may be given at that place. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface SettingsAt {
    Setting.Place value();
}
