package io.millrace.redis.sweep;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Footprint;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.access.AclLine;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.connection.SlotMap;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.PrintableBytes;
import io.millrace.redis.format.Structure;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds the keys, members and row notes of one footprint that the caller does not want to keep. */
public record Sweep(ServerConnections servers, InternalKeys internalKeys, String username, Footprint footprint) {

    public SparedKeys run(Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        List<ParsedOutput> parsedOutputs = footprint.parsedOutputs();
        KeyScanner scanner = new KeyScanner(
                servers,
                parsedOutputs.isEmpty()
                        ? AclLine.of(username, footprint.documentKeys())
                        : AclLine.ofOutputs(username, parsedOutputs));
        scanner.requireScan();
        servers.refresh();
        SlotMap before = servers.isCluster() ? servers.slots().copy() : null;
        AtomicReference<SparedKeys> spared = new AtomicReference<>(SparedKeys.NONE);
        Consumer<byte[]> spare =
                key -> spared.accumulateAndGet(new SparedKeys(1, PrintableBytes.text(key)), SparedKeys::plus);
        if (parsedOutputs.isEmpty()) {
            scanner.keys(
                    footprint.documentKeys(),
                    Structure.HASH,
                    keep,
                    KeyOwnershipCheck.ofDefaultHash(footprint).filter(scanner, found, spare));
        }
        MemberScanner members = new MemberScanner(scanner, keep, found);
        for (ParsedOutput parsed : parsedOutputs) {
            if (parsed.structure().isMember()) {
                members.of(parsed);
            } else {
                scanner.keys(
                        parsed.keys(),
                        parsed.structure(),
                        keep,
                        KeyOwnershipCheck.of(parsed, footprint).filter(scanner, found, spare));
            }
        }
        if (parsedOutputs.stream().anyMatch(parsed -> parsed.structure() != Structure.ANY)) {
            members.ofHash(internalKeys.places(footprint.partId()));
            members.ofHash(internalKeys.keyConflicts(footprint.partId()));
        }
        // This is asked before the slots are read, so that a migration which ends in between shows in the slots.
        boolean migrating = servers.isMigrating();
        servers.refresh();
        // The scan misses a key that moved from a node not yet scanned to one already scanned, or to one without slots.
        if (migrating || (before != null && !before.sameAs(servers.slots()))) {
            throw new Problem(
                            Problem.Code.TARGET_ERROR,
                            "Slots of the cluster were moving during a sweep, which may have missed keys.",
                            "Millrace sweeps again by itself. If a resharding was interrupted, finish it with redis-cli --cluster fix.")
                    .exception();
        }
        return Objects.requireNonNull(spared.get());
    }
}
