package io.millrace.model.pipeline;

import io.millrace.model.pipeline.Setting.Place;
import io.millrace.model.problem.Refusal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Checks the settings that a user gave against the catalogue. */
public final class SettingsCheck {
    private SettingsCheck() {}

    /** The settings that may be given at that place to any of those agents. */
    public static List<Setting<?>> known(Place place, Collection<AgentKind> kinds) {
        return AgentKind.all().stream()
                .filter(kinds::contains)
                .flatMap(kind -> kind.settings().stream())
                .distinct()
                .filter(setting ->
                        setting.place() == place || (place == Place.AGENT && setting.place() == Place.ENTITY))
                .toList();
    }

    /** Refuses a name or a value that none of those agents takes. */
    public static void check(Map<String, String> given, Place place, Collection<AgentKind> kinds) {
        List<Setting<?>> known = known(place, kinds);
        given.forEach((name, text) -> {
            List<Setting<?>> named = named(name, known);
            Names.bounded(name, text);
            if (named.stream().allMatch(setting -> setting.type().parse(text).isEmpty())) {
                throw Refusal.invalid(
                        "The setting '" + name + "' cannot be " + Refusal.quote(text) + ".",
                        named.stream()
                                .map(setting -> setting.type().expectation())
                                .collect(Collectors.joining(", or ", "It must be ", ".")));
            }
        });
    }

    /** Those that this agent takes, each in its one spelling, so that equal settings compare as equal. */
    public static Settings takenBy(AgentKind kind, Place place, Map<String, String> given) {
        Settings spelledAnyhow = new Settings(given);
        Map<String, String> taken = new TreeMap<>();
        for (Setting<?> setting : known(place, Set.of(kind))) {
            spelledAnyhow.find(setting).ifPresent(value -> taken.put(setting.name(), String.valueOf(value)));
        }
        return new Settings(taken);
    }

    public static Settings checked(AgentKind kind, Place place, Map<String, String> given) {
        check(given, place, Set.of(kind));
        return takenBy(kind, place, given);
    }

    /** Refuses a name that is not among the known ones. */
    public static List<Setting<?>> named(String name, List<Setting<?>> known) {
        List<Setting<?>> named =
                known.stream().filter(setting -> setting.name().equals(name)).toList();
        if (!named.isEmpty()) {
            return named;
        }
        throw find(name)
                .map(setting -> Refusal.invalid("The setting '" + name + "' does not apply here.", home(setting)))
                .orElseGet(() -> Refusal.invalid(
                        "There is no setting " + Refusal.quote(name) + ".",
                        Refusal.suggest(
                                name,
                                known.stream().map(Setting::name).distinct().toList())));
    }

    /** A setting of that name, whichever kind of agent takes it. */
    public static Optional<Setting<?>> find(String name) {
        return AgentKind.all().stream()
                .flatMap(kind -> kind.settings().stream())
                .filter(setting -> setting.name().equals(name))
                .findFirst();
    }

    private static String home(Setting<?> setting) {
        String agents = AgentKind.all().stream()
                .filter(kind -> kind.settings().contains(setting))
                .map(AgentKind::tag)
                .sorted()
                .collect(Collectors.joining(" or "));
        return "Leave it out here. It belongs in "
                + switch (setting.place()) {
                    case CREDENTIALS -> "the customHostCredentials of a " + agents + " agent.";
                    case AGENT -> "the specific configuration of a " + agents + " agent.";
                    case ENTITY -> "the specific configuration of a " + agents + " agent, or in one of its entities.";
                };
    }
}
