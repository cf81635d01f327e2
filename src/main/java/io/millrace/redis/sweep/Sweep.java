package io.millrace.redis.sweep;

import io.millrace.model.problem.Problem;
import io.millrace.redis.Footprint;
import io.millrace.redis.Spared;
import io.millrace.redis.access.AccessLine;
import io.millrace.redis.connection.Servers;
import io.millrace.redis.connection.SlotMap;
import io.millrace.redis.format.Form;
import io.millrace.redis.format.OwnKeys;
import io.millrace.redis.format.Shown;
import io.millrace.redis.format.Structure;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds the keys, members and notes of one footprint that are not to be kept. */
public record Sweep(Servers servers, OwnKeys own, String username, Footprint footprint) {

    public Spared run(Predicate<byte[]> keep, Consumer<List<byte[]>> found) {
        List<Form> forms = footprint.forms();
        Scanner scanner = new Scanner(
                servers,
                forms.isEmpty()
                        ? AccessLine.of(username, footprint.documentKeys())
                        : AccessLine.ofForms(username, forms));
        scanner.requireScan();
        servers.refresh();
        SlotMap before = servers.isCluster() ? servers.slots().copy() : null;
        AtomicReference<Spared> spared = new AtomicReference<>(Spared.NONE);
        Consumer<byte[]> spare = key -> spared.accumulateAndGet(new Spared(1, Shown.text(key)), Spared::plus);
        if (forms.isEmpty()) {
            scanner.keys(
                    footprint.documentKeys(),
                    Structure.HASH,
                    keep,
                    Witness.ofDefaultHash(footprint).filter(scanner, found, spare));
        }
        Members members = new Members(scanner, keep, found);
        for (Form form : forms) {
            if (form.structure().isMember()) {
                members.of(form);
            } else {
                scanner.keys(
                        form.keys(),
                        form.structure(),
                        keep,
                        Witness.of(form, footprint).filter(scanner, found, spare));
            }
        }
        if (forms.stream().anyMatch(form -> form.structure() != Structure.ANY)) {
            members.ofHash(own.places(footprint.entityId()));
            members.ofHash(own.clashes(footprint.entityId()));
        }
        // Asked first: a migration that ends in between then shows in the slots.
        boolean migrating = servers.isMigrating();
        servers.refresh();
        // A key that went from a node not yet scanned to one that was, or to one without slots, has been missed.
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
