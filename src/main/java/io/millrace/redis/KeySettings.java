package io.millrace.redis;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.format.StreamKey;
import io.millrace.redis.format.Template;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Resolves and checks the settings that name an entity's keys. Unlike templates, they take variables but no columns.
 *
 * @param table its names are the default scope and collection, in which nothing counts as a variable
 */
public record KeySettings(TableName table, KeyNaming naming, Settings settings, Map<String, String> variables) {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^{}]+)}");
    private static final Pattern BRACED = Pattern.compile("(\\$?)\\{([^{}]+)}");
    private static final List<Setting<String>> OF_AGENT = List.of(
            Setting.STREAM_KEY, Setting.STREAM_KEY_TEMPLATE, Setting.STREAM_KEY_PREFIX, Setting.DEAD_LETTER_KEY);

    public static KeySettings of(Entity entity, Route route, Agent target, Map<String, String> variables) {
        return new KeySettings(entity.table(), route.naming(), route.settings().over(target), variables);
    }

    KeyNaming resolvedNaming() {
        return new KeyNaming(
                naming.scope().equals(table.schema()) ? naming.scope() : resolve(naming.scope()),
                naming.collection().equals(table.name()) ? naming.collection() : resolve(naming.collection()),
                resolve(naming.prefix()),
                resolve(naming.suffix()),
                naming.separator());
    }

    Settings resolvedSettings(String entityName) {
        Settings resolved = settings;
        for (Setting<String> setting : OF_AGENT) {
            if (!setting.equals(Setting.STREAM_KEY_TEMPLATE) && hasVariable(setting)) {
                resolved = resolved.with(setting, resolve(settings.get(setting)));
            }
        }
        // A template's variables and placeholders are filled in one pass, so that no value is read as a placeholder.
        return hasVariable(Setting.STREAM_KEY_TEMPLATE)
                ? resolved.with(Setting.STREAM_KEY, StreamKey.of(entityName, resolvedNaming(), resolved, variables))
                : resolved;
    }

    /**
     * Returns a problem for each placeholder that would be written as literal text.
     *
     * @param columns the names that the table's columns and the entity's fields have
     */
    public List<Problem> faults(String entityName, boolean stream, Supplier<Set<String>> columns) {
        List<Problem> faults = new ArrayList<>();
        texts().forEach((setting, text) -> {
            String subject = "The " + setting + " " + Refusal.quote(text) + " of '" + entityName + "'";
            for (Matcher braced = BRACED.matcher(text); braced.find(); ) {
                String name = braced.group(2);
                if (!braced.group(1).isEmpty()) {
                    if (!variables.containsKey(name)) {
                        faults.add(Template.missingVariable(subject, name, variables));
                    }
                } else if (!(setting.equals(Setting.STREAM_KEY_TEMPLATE.name()) && StreamKey.isPlaceholder(name))
                        && columns.get().contains(name)) {
                    faults.add(bracedColumn(subject, name, stream || setting.equals(Setting.DEAD_LETTER_KEY.name())));
                }
            }
        });
        return faults;
    }

    private Map<String, String> texts() {
        Map<String, String> texts = new LinkedHashMap<>();
        texts.put("scope", naming.scope().equals(table.schema()) ? "" : naming.scope());
        texts.put("collection", naming.collection().equals(table.name()) ? "" : naming.collection());
        texts.put("keyMapping.prefix", naming.prefix());
        texts.put("keyMapping.suffix", naming.suffix());
        OF_AGENT.forEach(setting -> texts.put(setting.name(), settings.get(setting)));
        return texts;
    }

    private boolean hasVariable(Setting<String> setting) {
        return VARIABLE.matcher(settings.get(setting)).find();
    }

    /** Leaves an unknown variable as it is. Saving an entity refuses one, but an earlier release stored such text. */
    private String resolve(String text) {
        return VARIABLE.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(variables.getOrDefault(found.group(1), found.group())));
    }

    private static Problem bracedColumn(String subject, String name, boolean stream) {
        String forColumn = stream
                ? "For a stream for each value of the column, save an entity for each, with a 'where' and a key of its own."
                : "For the column's value in each key, add it to keyMapping.keys, or use an output such as"
                        + " {\"type\": \"hash\", \"key\": \"<text>:{" + name + "}:{<key column>}\"}.";
        return new Problem(
                Problem.Code.INVALID_INPUT,
                subject + " has braces around the column " + Refusal.quote(name)
                        + ". This setting takes no column, so the braces would be written as text.",
                forColumn + " For a variable of the pipeline, write ${" + name
                        + "}. For a hash tag with that very text,"
                        + " give the pipeline a variable 'tag' with the value " + Refusal.quote(name)
                        + " and write {${tag}}.");
    }
}
