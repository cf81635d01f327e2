package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the names in a mapping mean after columns have been renamed, replaced or restored. */
class RenamedColumnsIT {
    private static final String PEOPLE = "CREATE TABLE people (id int PRIMARY KEY, name text, ssn text)";
    private static final String ADA = "INSERT INTO people VALUES (1, 'Ada', 'secret')";

    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes();

    @Test
    void aReplacedColumnGivesItsOwnValuesUnderItsName() {
        shop.sql(
                "CREATE TABLE item (id int PRIMARY KEY, price int)",
                "CREATE TABLE cart (id int PRIMARY KEY, item_id int REFERENCES item)",
                "INSERT INTO item VALUES (1, 10); INSERT INTO cart VALUES (1, 1)");
        shop.replicate("""
                {"table": "public.item", "columns": ["id", "price"]}""", """
                {"table": "public.item", "name": "twice", "collection": "twice", "columns": ["id"],
                 "computed": {"twice": "row.price * 2"}}""", """
                {"table": "public.item", "name": "witness", "collection": "witness"}""", """
                {"table": "public.cart", "columns": ["id"],
                 "embed": [{"as": "item", "table": "public.item", "columns": ["price"]}]}""");
        shop.sql("ALTER TABLE item ADD price_new int", "UPDATE item SET price_new = 25");
        shop.awaitHashesMatch("public::witness::", "TABLE item");

        shop.sql("ALTER TABLE item RENAME price TO price_old; ALTER TABLE item RENAME price_new TO price");
        awaitPrices("price");

        // The name follows the column that had it last, not the one that had it when the entity was saved.
        shop.sql("ALTER TABLE item RENAME price TO cost", "UPDATE item SET cost = 40");
        awaitPrices("cost");
    }

    private void awaitPrices(String column) {
        shop.awaitHashesMatch("public::item::", "SELECT id, " + column + " AS price FROM item");
        shop.awaitHashesMatch("public::twice::", "SELECT id, 2 * " + column + " AS twice FROM item");
        shop.awaitHashesMatch("public::cart::", "SELECT id, '{\"price\":' || " + column + " || '}' AS item FROM item");
    }

    @Test
    void anExcludedColumnStaysOutAfterARenameAndARestore() {
        shop.intoStreams().sql(PEOPLE, ADA);
        shop.replicate("""
                {"table": "public.people", "exclude": ["ssn"]}""");
        shop.sql("ALTER TABLE people RENAME ssn TO tax_id; ALTER TABLE people ADD city text DEFAULT 'Rome'");
        shop.awaitHashesMatch("public::people::", "SELECT id, name, city FROM people");

        restore("id int PRIMARY KEY, name text, tax_id text, city text", "1, 'Ada', 'secret', 'Oslo'");
        shop.awaitHashesMatch("public::people::", "SELECT id, name, city FROM people");

        // The excluded column has exchanged names with city, and the order is another.
        restore("city text, id int PRIMARY KEY, tax_id text, name text", "'secret', 1, 'Bern', 'Ada'");
        shop.awaitHashesMatch("public::people::", "SELECT id FROM people");
        shop.await(() -> assertThat(shop.pipeline().statuses().toString())
                .contains("ERROR", "waits, because any of the columns [city, name]"));

        shop.pipeline().save("""
                {"table": "public.people", "exclude": ["city"]}""");
        shop.awaitStreamMatches("public:people", "public::people::", "SELECT id, tax_id, name FROM people");
        assertThat(shop.redis().entries("public:people"))
                .filteredOn(entry -> entry.containsKey("id"))
                .allMatch(entry -> entry.containsKey("name"));
        assertThat(shop.redis().entries("public:people").toString()).doesNotContain("secret");
    }

    @Test
    void aStreamWaitsAtChangesOfADroppedTableWhoseExcludedColumnWasRenamedUnseen() {
        shop.intoStreams().sql(PEOPLE, ADA);
        shop.replicate("""
                {"table": "public.people", "exclude": ["ssn"]}""");

        // The catalogue never shows the rename, because the same transaction makes the table again.
        shop.sql("ALTER TABLE people DROP name; ALTER TABLE people RENAME ssn TO name;"
                + " INSERT INTO people VALUES (2, 'secret'); DROP TABLE people; " + PEOPLE
                + "; INSERT INTO people VALUES (3, 'Cleo', 'secret')");
        shop.awaitHashesMatch("public::people::", "SELECT id, name FROM people");
        shop.await(() -> assertThat(shop.pipeline().statuses().toString())
                .contains("ERROR", "waits, because any of the columns [name]"));

        shop.pipeline().save("""
                {"table": "public.people", "exclude": ["ssn", "name"]}""");
        shop.awaitStreamMatches("public:people", "public::people::", "SELECT id FROM people");
        assertThat(shop.redis().entries("public:people").toString()).doesNotContain("secret");
    }

    @Test
    void anEntityThatOnlyCopiesTracesItsColumnsAtEachCopy() {
        shop.sql(PEOPLE, ADA);
        shop.pipeline().save("""
                {"table": "public.people", "exclude": ["ssn"], "snapshotOnly": true}""");
        shop.sql("ALTER TABLE people RENAME ssn TO tax_id; ALTER TABLE people ADD city text DEFAULT 'Rome'");
        shop.pipeline().start();
        shop.awaitHashesMatch("public::people::", "SELECT id, name, city FROM people");
        shop.awaitState("HOLD");

        restore("id int PRIMARY KEY, name text, city text, fiscal_code text", "1, 'Ada', 'Bern', 'secret'");
        shop.pipeline().command("sync/redo");

        shop.awaitHashesMatch("public::people::", "SELECT id FROM people");
        shop.await(() -> assertThat(shop.pipeline().status("public.people").toString())
                .contains("WARNING", "[city, fiscal_code, name] are not written"));
    }

    @Test
    void aPatternsExclusionCoversARenamedColumnAndOneThatComesLater() {
        String pattern = """
                {"table": "public.*", "exclude": ["ssn"]}""";
        shop.sql(PEOPLE, ADA, "CREATE TABLE staff (id int PRIMARY KEY); INSERT INTO staff VALUES (1)");
        shop.replicate(pattern);

        shop.sql("ALTER TABLE staff ADD ssn text DEFAULT 'secret', ADD desk int DEFAULT 4");
        shop.awaitHashesMatch("public::staff::", "SELECT id, desk FROM staff");

        shop.sql("ALTER TABLE people RENAME ssn TO tax_id");
        shop.pipeline().save(pattern);
        shop.api().delete(shop.pipeline().path("/entities/public.people")).ok();
        shop.sql("UPDATE people SET name = 'Bea'");
        shop.replicate(pattern);
        shop.awaitHashesMatch("public::people::", "SELECT id, name FROM people");

        shop.sql("ALTER TABLE people RENAME TO former");
        shop.pipeline().save(pattern);
        shop.pipeline().start();
        shop.awaitHashesMatch("public::former::", "SELECT id, name FROM former");
    }

    @Test
    void aLaterGeneratedColumnStaysOutOfAnEntityWithExclusionsUntilItIsSaved() {
        String entity = """
                {"table": "public.people", "exclude": ["ssn"]}""";
        shop.intoStreams()
                .sql(PEOPLE, ADA, "ALTER TABLE people ADD loud text GENERATED ALWAYS AS (upper(name)) STORED");
        shop.replicate(entity);

        shop.sql(
                "ALTER TABLE people ADD g text GENERATED ALWAYS AS (lower(ssn)) STORED; UPDATE people SET name = 'Bea'");
        shop.awaitHashesMatch("public::people::", "SELECT id, name, loud FROM people");
        shop.awaitStreamMatches("public:people", "public::people::", "SELECT id, name, loud FROM people");
        Notifications.await(shop, "WARNING", "generated columns [g] are not written");
        assertThat(shop.redis().entries("public:people").toString()).doesNotContain("secret");

        shop.pipeline().save(entity);
        shop.awaitHashesMatch("public::people::", "SELECT id, name, loud, g FROM people");
    }

    @Test
    void aListedColumnThatIsGoneIsNamed() {
        shop.sql(PEOPLE, ADA);
        shop.replicate("""
                {"table": "public.people", "columns": ["id", "name"]}""");

        restore("id int PRIMARY KEY, label text", "1, 'Ada'");

        Notifications.await(shop, "WARNING", "lists the columns [name], which the table no longer has");
    }

    private void restore(String columns, String values) {
        shop.sql(
                "DROP TABLE people; CREATE TABLE people (" + columns + "); INSERT INTO people VALUES (" + values + ")");
    }
}
