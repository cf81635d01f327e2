package io.millrace.source.series;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.pipeline.TlsParameters;
import io.millrace.source.SourceDescriptor;
import java.util.List;
import java.util.Map;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.PropertyResolver;

/** The smallest source, which {@code NewSourceIT} adds to the service. The profile hides it from all other tests. */
@Profile("series")
final class SeriesDescriptor extends SourceDescriptor {
    private static final Setting<Long> LAST = Setting.option(
            "last", SettingType.number(1, 100), 10L, Setting.Role.NONE, Map.of("label", "The last number"));

    SeriesDescriptor() {
        super("SERIES", "series", "Number series", 4711, List.of(LAST));
    }

    @Override
    public Connector connector(PropertyResolver properties) {
        return (pipelineId, credentials, memory) ->
                new SeriesSource(credentials.database(), credentials.options().get(LAST));
    }

    @Override
    public Tile tile() {
        return new Tile(25, title(), "Counts from one", "database");
    }

    @Override
    public List<String> schemes() {
        return List.of("series");
    }

    @Override
    public boolean readParameter(String name, Parameter parameter, TlsParameters tls, Map<String, String> options) {
        if (name.equals("upto")) {
            options.put(LAST.name(), parameter.value());
        }
        return name.equals("upto");
    }
}
