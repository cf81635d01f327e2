package io.millrace.service.document;

import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Refusal;
import io.millrace.service.document.text.SettingsAt;
import io.millrace.service.document.text.Spot;
import io.millrace.service.document.wire.ShortForm;
import io.millrace.service.document.wire.WireEmbed;
import io.millrace.service.document.wire.WireOutput;
import io.millrace.service.validation.ColumnChoice;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.Shaping;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How an entity reaches one or several targets. */
record RouteEntry(
        @Schema(description = "Names of targets; all if left out")
        List<String> target,

        @Nullable String scope,
        @Nullable String collection,
        @Nullable KeyMapping keyMapping,
        @Nullable List<String> columns,
        List<String> exclude,
        Map<String, String> rename,

        @Schema(description = "A condition in CEL, such as row.country == 'IT'")
        String where,

        @Schema(description = "More fields, each with an expression in CEL")
        Map<String, String> computed,

        List<WireOutput> outputs,
        List<WireEmbed> embed,
        @Nullable List<Operation> allowedOperations,
        @SettingsAt(Setting.Place.ENTITY) Map<String, String> settings) {

    static final RouteEntry DEFAULT = new RouteEntry(
            List.of(), null, null, null, null, List.of(), Map.of(), "", Map.of(), List.of(), List.of(), null, Map.of());

    /** What gives that route again, on those targets. */
    static RouteEntry of(List<String> targets, TableName table, Route route) {
        KeyNaming naming = route.naming();
        ColumnChoice choice = ColumnChoice.of(route.mapping());
        Shaping shaping = Shaping.of(route);
        KeyMapping key = new KeyMapping(
                naming.prefix(),
                naming.suffix(),
                unless(KeyNaming.DEFAULT_SEPARATOR, naming.separator()),
                choice.keys());
        return new RouteEntry(
                targets,
                unless(table.schema(), naming.scope()),
                unless(table.name(), naming.collection()),
                unless(KeyMapping.DEFAULT, key),
                unless(List.of(), choice.keep()),
                choice.exclude(),
                choice.rename(),
                shaping.where(),
                shaping.computed(),
                shaping.outputs().stream().map(WireOutput::of).toList(),
                shaping.embeds().stream().map(WireEmbed::of).toList(),
                unless(
                        List.of(Operation.values()),
                        route.allowedOperations().stream().sorted().toList()),
                route.settings().texts());
    }

    /** @param targetIds by name */
    EntityDraft.RouteDraft toDraft(Map<String, String> targetIds, Spot spot) {
        KeyMapping key = Objects.requireNonNullElse(keyMapping, KeyMapping.DEFAULT);
        List<String> targets = each(
                target,
                spot.at("target"),
                name -> Optional.ofNullable(targetIds.get(name))
                        .orElseThrow(() -> Refusal.invalid(
                                "There is no target " + Refusal.quote(name) + ".",
                                Refusal.suggest(name, targetIds.keySet()))));
        return spot.checking(() -> new EntityDraft.RouteDraft(
                targets.isEmpty() ? List.copyOf(targetIds.values()) : targets,
                new EntityDraft.KeyDraft(
                        scope,
                        collection,
                        key.prefix(),
                        key.suffix(),
                        Objects.requireNonNullElse(key.separator(), KeyNaming.DEFAULT_SEPARATOR)),
                new ColumnChoice(ShortForm.kept(columns), exclude, rename, key.keys()),
                new Shaping(
                        where,
                        computed,
                        each(outputs, spot.at("outputs"), WireOutput::toOutput),
                        each(embed, spot.at("embed"), WireEmbed::toDraft)),
                ShortForm.operations(allowedOperations),
                settings));
    }

    private static <T, R> List<R> each(List<T> items, Spot list, Function<T, R> step) {
        return IntStream.range(0, items.size())
                .mapToObj(index -> list.at(index).checking(() -> step.apply(items.get(index))))
                .toList();
    }

    private static <T> @Nullable T unless(T usual, T value) {
        return usual.equals(value) ? null : value;
    }

    record KeyMapping(
            String prefix, String suffix, @Nullable String separator, List<String> keys) {
        static final KeyMapping DEFAULT = new KeyMapping("", "", null, List.of());
    }
}
