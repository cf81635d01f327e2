package io.millrace.source;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Setting;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.env.PropertyResolver;

/**
 * All that the rest of Millrace knows about one kind of database. A new source is a folder directly below this package,
 * with a subclass that has a constructor without parameters, and the {@link Source} that it creates. Millrace finds the
 * subclass at start-up, so nothing outside the folder has to change.
 */
public abstract class SourceDescriptor extends AgentKind {
    private final List<Setting<?>> settings;

    /** @param options the settings that this source takes with its credentials */
    protected SourceDescriptor(String name, String tag, String title, int defaultPort, List<Setting<?>> options) {
        super(name, tag, title, defaultPort);
        settings = Stream.concat(Setting.within(Setting.Scope.SOURCES).stream(), options.stream())
                .toList();
    }

    /** Called once, when the service starts, with the service's own properties. */
    public abstract Connector connector(PropertyResolver properties);

    @Override
    public final boolean isSource() {
        return true;
    }

    @Override
    public final List<Setting<?>> settings() {
        return settings;
    }

    /** Creates the source of each pipeline. */
    @FunctionalInterface
    public interface Connector {
        /** Opens no connection yet. */
        Source create(String pipelineId, Credentials credentials, SourceMemory memory);
    }
}
