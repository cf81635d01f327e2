package io.millrace.source.postgres.catalog;

import io.millrace.model.change.DataType;
import io.millrace.source.postgres.connection.PostgresException;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.connection.SqlState;
import io.millrace.source.postgres.value.MoneyText;
import io.millrace.source.postgres.value.PgType;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves type ids through domains, arrays, ranges and composites. */
public final class PgTypes {
    /** This expression lists the types that the type {@code t} is made of, in the order in which they are printed. */
    private static final String COMPONENT_TYPES = """
            CASE WHEN t.typtype = 'd' THEN ARRAY[t.typbasetype]
                 WHEN t.typtype = 'c' THEN ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid
                                                 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
                 WHEN t.typtype IN ('r', 'm') THEN ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))
                 WHEN t.typoutput = 'array_out'::regproc THEN ARRAY[t.typelem] END""";

    private static final String QUERY = """
            WITH RECURSIVE wanted(oid) AS (
                SELECT unnest(?::int8[])::oid
              UNION
                SELECT unnest(PARTS) FROM wanted w JOIN pg_type t ON t.oid = w.oid)
            SELECT t.oid, CASE WHEN n.nspname = 'pg_catalog' THEN t.typname ELSE '' END AS built_in,
                   t.typtype, t.typdelim, (PARTS)::int8[] AS parts,
                   CASE WHEN n.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE t.typname END AS name,
                   format('%I.%I', n.nspname, t.typname) AS qualified,
                   CASE WHEN EXISTS (SELECT FROM pg_operator WHERE oprname = '=' AND oprleft = t.oid
                                     AND oprright = t.oid AND oprnamespace = n.oid)
                        THEN format('OPERATOR(%I.=)', n.nspname) ELSE '=' END AS equality,
                   t.typname = 'hstore' AND t.typtype = 'b' AS hstore,
                   CASE WHEN t.typtype = 'c'
                        THEN ARRAY(SELECT hashtext(concat(t.oid, array_agg(attnum ORDER BY attnum))) FROM pg_attribute
                                   WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
                        ELSE ARRAY(SELECT hashtext(oid::text || enumlabel::text) FROM pg_enum
                                   WHERE enumtypid = t.oid ORDER BY oid) END AS labels
            FROM wanted w JOIN pg_type t ON t.oid = w.oid JOIN pg_namespace n ON n.oid = t.typnamespace
            """.replace("PARTS", COMPONENT_TYPES);

    /**
     * Types such as {@code regclass} store an object's id and print its name, so a rename changes their values. These
     * queries list the objects concerned, without the temporary ones, which come and go all the time.
     */
    private static final Map<String, String> NAMED_OBJECTS = Map.ofEntries(
            Map.entry(
                    "regclass",
                    "oid::regclass FROM pg_class WHERE relpersistence <> 't'"
                            + " AND relnamespace <> 'pg_toast'::regnamespace"),
            Map.entry("regtype", "oid::regtype FROM pg_type WHERE typnamespace::regnamespace::text !~ '^pg_'"),
            Map.entry("regproc", "oid::regprocedure FROM pg_proc WHERE pronamespace::regnamespace::text !~ '^pg_'"),
            Map.entry(
                    "regprocedure", "oid::regprocedure FROM pg_proc WHERE pronamespace::regnamespace::text !~ '^pg_'"),
            Map.entry("regoper", "oid::regoperator FROM pg_operator"),
            Map.entry("regoperator", "oid::regoperator FROM pg_operator"),
            Map.entry("regconfig", "oid::regconfig FROM pg_ts_config"),
            Map.entry("regdictionary", "oid::regdictionary FROM pg_ts_dict"),
            Map.entry("regcollation", "oid::regcollation FROM pg_collation"),
            Map.entry("regnamespace", "oid::regnamespace FROM pg_namespace WHERE nspname !~ '^pg_'"),
            Map.entry("regrole", "oid::regrole FROM pg_roles"),
            Map.entry("aclitem", "oid::regrole FROM pg_roles"));

    /** This query finds the locale of a new session, since ours may be older than an {@code ALTER DATABASE}. */
    private static final String MONETARY_LOCALE = """
            SELECT coalesce(
                (SELECT substr(setting, length('lc_monetary=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS setting
                 WHERE starts_with(setting, 'lc_monetary=')
                 AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                 AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
                 ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
                (SELECT reset_val FROM pg_settings WHERE name = 'lc_monetary'))
            """;

    private static final long FIRST_USER_OID = 16_384;
    private static final long MONEY = 790;

    private final Map<Long, Entry> entries;
    private final Map<Long, List<Integer>> objectNames = new HashMap<>();
    private final int moneyScale;
    private final Map<Long, PgType> resolved = new HashMap<>();

    private PgTypes(PostgresSession session, Map<Long, Entry> entries) {
        this.entries = entries;
        moneyScale = entries.containsKey(MONEY) ? moneyScale(session) : 0;
        for (Entry entry : entries.values()) {
            String objects = NAMED_OBJECTS.get(entry.builtIn());
            if (objects != null) {
                objectNames.put(
                        entry.oid(),
                        session.query(
                                "SELECT hashtext(concat(oid, ' ', name)) FROM (SELECT oid, " + objects
                                        + ") AS objects(oid, name) WHERE oid::int8 >= ? ORDER BY oid",
                                row -> row.getInt(1),
                                FIRST_USER_OID));
            }
        }
    }

    /** The session must be in a transaction. */
    public static PgTypes read(PostgresSession session, Collection<Long> oids) {
        return new PgTypes(
                session,
                session
                        .query(
                                QUERY,
                                row -> new Entry(
                                        row.getLong("oid"),
                                        row.getString("built_in"),
                                        row.getString("typtype").charAt(0),
                                        SqlArrays.list(row, "parts", Long[].class),
                                        row.getString("name"),
                                        row.getString("qualified"),
                                        row.getString("equality"),
                                        row.getBoolean("hstore"),
                                        row.getString("typdelim").charAt(0),
                                        SqlArrays.list(row, "labels", Integer[].class)),
                                SqlArrays.oids(oids))
                        .stream()
                        .collect(Collectors.toMap(Entry::oid, entry -> entry)));
    }

    public PgType get(long oid) {
        PgType type = resolved.get(oid);
        if (type == null) {
            type = resolve(oid);
            resolved.put(oid, type);
        }
        return type;
    }

    private PgType resolve(long oid) {
        Entry entry = entries.get(oid);
        if (entry == null) {
            return PgType.UNKNOWN;
        }
        List<PgType> components = entry.components().stream().map(this::get).toList();
        if (entry.kind() == 'd') {
            return components.get(0);
        }
        List<Integer> labels = Stream.concat(
                        objectNames.getOrDefault(oid, entry.labels()).stream(),
                        components.stream().flatMap(part -> part.labels().stream()))
                .distinct()
                .toList();
        PgType element = entry.kind() == 'b' && !components.isEmpty() ? components.get(0) : null;
        return new PgType(
                element != null ? DataType.ARRAY : entry.hstore() ? DataType.MAP : PgType.dataTypeOf(entry.builtIn()),
                element != null ? element.name() + "[]" : entry.name(),
                entry.cast(),
                element != null ? "=" : entry.equality(),
                entry.hstore(),
                element,
                entry.delimiter(),
                labels,
                oid == MONEY ? new MoneyText.Amount(moneyScale) : moneyIn(entry, components),
                false);
    }

    private static @Nullable MoneyText moneyIn(Entry entry, List<PgType> components) {
        Map<Integer, MoneyText> items = new TreeMap<>();
        for (int i = 0; i < components.size(); i++) {
            MoneyText money = components.get(i).money();
            if (money != null) {
                items.put(i, money);
            }
        }
        MoneyText.Syntax syntax = switch (entry.kind()) {
            case 'c' -> MoneyText.Syntax.COMPOSITE;
            case 'r', 'm' -> MoneyText.Syntax.RANGE;
            default -> MoneyText.Syntax.ARRAY;
        };
        return items.isEmpty() ? null : new MoneyText.Container(syntax, items);
    }

    /** Falls back on the server's locale if the database's is not installed, as a new session does. */
    private static int moneyScale(PostgresSession session) {
        String locale = session.queryOne(MONETARY_LOCALE, row -> row.getString(1));
        session.execute("SAVEPOINT pinned");
        try {
            session.execute("SET LOCAL lc_monetary = " + PostgresQuoting.literal(locale));
        } catch (PostgresException failure) {
            if (!failure.is(SqlState.INVALID_VALUE)) {
                throw failure;
            }
            session.execute("ROLLBACK TO pinned; SET LOCAL lc_monetary TO DEFAULT");
        }
        int scale = session.queryOne("SELECT scale(0::money::numeric)", row -> row.getInt(1));
        session.execute("ROLLBACK TO pinned; RELEASE pinned");
        return scale;
    }

    /**
     * @param builtIn the type's name in {@code pg_type} if it is built in, and otherwise empty
     * @param kind {@code typtype}
     */
    private record Entry(
            long oid,
            String builtIn,
            char kind,
            List<Long> components,
            String name,
            String cast,
            String equality,
            boolean hstore,
            char delimiter,
            List<Integer> labels) {}
}
