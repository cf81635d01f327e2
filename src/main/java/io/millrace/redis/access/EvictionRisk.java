package io.millrace.redis.access;

import static io.millrace.model.problem.Fix.set;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Template;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the mirrored outputs that give wrong answers, and not merely none, on a server that may evict any key. An
 * application could read such an answer before Millrace had noticed the eviction.
 */
final class EvictionRisk {

    private EvictionRisk() {}

    /** Returns the problem that the part's first such output has on that kind of server. */
    static Optional<Problem> of(Destination part) {
        if (part.role() != Destination.Role.MIRROR || part.settings().get(Setting.ALLOW_EVICTION)) {
            return Optional.empty();
        }
        Set<String> rowKey = Set.copyOf(part.keyNames());
        return OutputCommands.parsedOutputs(part).stream()
                .filter(parsed -> !isWithinRowsKey(parsed, rowKey))
                .findFirst()
                .map(parsed -> problem(part, parsed, !isNamedBy(parsed, rowKey)));
    }

    /** Whether one row has the output's key to itself, and finds its place in there without a row note. */
    private static boolean isWithinRowsKey(ParsedOutput parsed, Set<String> rowKey) {
        return isNamedBy(parsed, rowKey)
                && (!parsed.structure().isMember()
                        || parsed.member()
                                .map(Template::names)
                                .filter(rowKey::containsAll)
                                .isPresent());
    }

    private static boolean isNamedBy(ParsedOutput parsed, Set<String> rowKey) {
        return Set.copyOf(parsed.key().names()).equals(rowKey);
    }

    private static Problem problem(Destination part, ParsedOutput parsed, boolean mayBeShared) {
        String harm = mayBeShared && parsed.structure().isMember()
                ? "An evicted key would come back with only the rows that change afterwards."
                : "Once a row's note is evicted, its old look-up would stay and lead to the wrong row.";
        return new Problem(
                Problem.Code.TARGET_SETUP,
                "The output " + Refusal.quote(parsed.output().key()) + " of '" + part.entityName()
                        + "' cannot be kept right on this Redis, which has a memory limit and an allkeys"
                        + " maxmemory-policy. " + harm,
                Fix.of(
                        "Set maxmemory-policy to noeviction, or to a volatile one and give the keys that may go an"
                                + " expiry. Or write this output to another Redis, or keep only outputs that the row's"
                                + " key names. To accept the risk instead, {}.",
                        set("allowEviction", true)));
    }
}
