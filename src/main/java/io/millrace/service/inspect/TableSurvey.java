package io.millrace.service.inspect;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.service.validation.TableRules;
import io.millrace.source.Catalog;
import io.millrace.source.Source;
import io.millrace.transform.ColumnMapper;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.springframework.stereotype.Service;

/** Finds which of a source's tables can become entities with the defaults, and what prevents the others. */
@Service
public final class TableSurvey {
    private final ProbeConnections connections;

    TableSurvey(ProbeConnections connections) {
        this.connections = connections;
    }

    /**
     * @param key the one that an entity gets by default; empty if there is none
     * @param finding {@code FAILED} if an entity with the defaults would be refused or could not run
     */
    public record Entry(Table table, List<Column> key, Finding finding) {
        /** Returns what the mapping's columns give with that key, or nothing if they no longer fit the table. */
        public Optional<RowShape> shape(Mapping mapping, List<Column> keys) {
            try {
                Mapping columnsOnly =
                        new Mapping(mapping.tableId(), mapping.selection(), mapping.listed(), mapping.renames(), keys);
                return Optional.of(new ColumnMapper(columnsOnly, table.schema()).shape());
            } catch (ProblemException misfit) {
                return Optional.empty();
            }
        }
    }

    /** Returns the tables and views, by schema and name. Partitions are left out, since their table covers them. */
    public List<Entry> all(Pipeline pipeline) {
        boolean hashes = pipeline.targets().stream().allMatch(target -> target.kind() == AgentKind.REDIS);
        try (Source source = connections.sourceOf(pipeline)) {
            Catalog catalog = source.catalog();
            List<TableName> names = DiscoveryService.allTables(catalog);
            Map<TableName, Table> described = catalog.describe(names);
            List<Table> tables = names.stream()
                    .map(described::get)
                    .filter(Objects::nonNull)
                    .filter(table -> table.kind() != Table.Kind.PARTITION)
                    .toList();
            Map<TableName, List<Finding>> findings = source.examine(
                    tables.stream().map(table -> table.schema().name()).toList());
            return tables.stream()
                    .map(table -> judge(
                            table, catalog, findings.getOrDefault(table.schema().name(), List.of()), hashes))
                    .toList();
        }
    }

    /** Returns one table, without running the preflight's checks on it. */
    public Entry one(Pipeline pipeline, TableName name) {
        try (Source source = connections.sourceOf(pipeline)) {
            Table table = source.catalog().describe(List.of(name)).get(name);
            if (table == null) {
                throw Refusal.notFound(
                        "The source has no table " + Refusal.quote(name.toString()) + ".",
                        "Create it again, or delete its entity.");
            }
            return judge(table, source.catalog(), List.of(), false);
        }
    }

    /** @param onlyHashes whether no target could do without a key */
    private static Entry judge(Table table, Catalog catalog, List<Finding> findings, boolean onlyHashes) {
        TableRules rules = new TableRules(catalog, table);
        List<Column> key = rules.defaultKey();
        if (table.kind() == Table.Kind.VIEW) {
            return new Entry(
                    table,
                    key,
                    failed(
                            "A view has no log and no key of its own.",
                            "It can be copied once, if you choose its key columns by hand."));
        }
        Finding worst = findings.stream()
                .max(Comparator.comparing(Finding::outcome))
                .orElse(new Finding(Finding.Outcome.PASSED, "", ""));
        if (worst.outcome() == Finding.Outcome.FAILED) {
            return new Entry(table, key, worst);
        }
        if (key.isEmpty() && onlyHashes) {
            return new Entry(
                    table,
                    key,
                    failed(
                            "It has neither a primary key nor a unique, non-null index, and each hash needs a key.",
                            "Add one, send it to a stream, or choose key columns by hand to copy it once."));
        }
        try {
            rules.checkReadable(table.schema().columns());
            rules.checkFollowable(key);
            return new Entry(table, key, worst);
        } catch (ProblemException refusal) {
            Problem problem = refusal.problem();
            boolean hasGrant =
                    problem.code() == Problem.Code.PERMISSION && !worst.fix().equals(Fix.NONE);
            return new Entry(
                    table, key, new Finding(Finding.Outcome.FAILED, hasGrant ? problem.withFix(worst.fix()) : problem));
        }
    }

    private static Finding failed(String message, String remedy) {
        return new Finding(Finding.Outcome.FAILED, message, remedy);
    }
}
