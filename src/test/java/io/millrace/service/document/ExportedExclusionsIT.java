package io.millrace.service.document;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What documents say and do after a migration has moved the column that an entity excludes. */
class ExportedExclusionsIT {
    private static final String EXCLUDING = """
            {"table": "t", "scope": "", "exclude": "ssn"}""";

    @AutoClose
    private Scenario crm;

    @Test
    void anExportExcludesTheColumnThatTookAWrittenName() {
        start("mariadb", EXCLUDING);
        crm.sql("ALTER TABLE t DROP COLUMN note", "ALTER TABLE t RENAME COLUMN ssn TO note");

        awaitExported("exclude", "note");
        assertReadingAndSavingKeeps("id, name");
        assertNewPipelineWrites("id, name");
    }

    @Test
    void aDocumentExcludesAColumnThatTheEntityHadMerelyNotGained() {
        start("mariadb", EXCLUDING);
        crm.sql("ALTER TABLE t ADD salary varchar(40) DEFAULT 'SECRET'");
        awaitExported("exclude", "salary", "ssn");
        assertChangesNothing(export());

        crm.sql("ALTER TABLE t DROP note, RENAME COLUMN salary TO note");

        assertWrites("id, name");
    }

    @Test
    void anExportExcludesARenamedColumnAlsoWhereAPatternMadeTheEntity() {
        start("postgresql", """
                {"table": "t*", "scope": "", "exclude": "ssn", "followNewTables": true}""");
        assertThat(export().path("entities")).hasSize(1);
        crm.sql("ALTER TABLE t RENAME ssn TO tax; ALTER TABLE t ADD ssn text");

        awaitExported("exclude", "ssn", "tax");
        assertReadingAndSavingKeeps("id, name, note");
        assertNewPipelineWrites("id, name, note");
    }

    @Test
    void anExportListsTheColumnsOnceTheExcludedOneIsGone() {
        start("postgresql", EXCLUDING);
        crm.sql("ALTER TABLE t DROP ssn");

        awaitExported("columns", "id", "name", "note");
        assertReadingAndSavingKeeps("id, name, note");
        assertNewPipelineWrites("id, name, note");
    }

    @Test
    void anExportListsARenamedColumnUnderItsPresentName() {
        start("postgresql", """
                {"table": "t", "scope": "", "columns": ["id", "name", "note"]}""");
        crm.sql("ALTER TABLE t RENAME note TO remark");

        awaitExported("columns", "id", "name", "remark");
        assertChangesNothing(export());
        assertNewPipelineWrites("id, name, remark AS note");
    }

    @Test
    void anExportRenamesAColumnByItsPresentName() {
        start("mariadb", EXCLUDING);
        apply(document("""
                {"table": "t", "scope": "", "exclude": "ssn", "rename": {"name": "n"}}"""));
        assertWrites("id, name AS n, note");
        crm.sql("ALTER TABLE t RENAME COLUMN name TO title, RENAME COLUMN note TO remark");

        crm.await(() -> assertThat(export().at("/entities/0/rename")).hasToString("{\"title\":\"n\"}"));
        assertChangesNothing(export());
        assertNewPipelineWrites("id, title AS n, remark");
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void onlyAnotherChoiceOfColumnsReleasesWithheldOnes(String source) {
        start(source, EXCLUDING);
        makeTableAgain();
        apply(document(EXCLUDING));
        crm.awaitHashesMatch("t::", "SELECT id FROM t");
        awaitExported("exclude", "name", "note", "ssn");

        assertThat(assertChangesNothing(document(EXCLUDING)).path("warnings").toString())
                .contains("[name, note]", "'columns'");
        apply(document("""
                {"table": "t", "scope": "", "exclude": "ssn", "rename": {"name": "n"}}""").put("description", "new"));
        assertWrites("id");
        assertReadingAndSavingKeeps("id");

        JsonNode answer = apply(document("""
                {"table": "t", "scope": "", "exclude": "note"}"""));
        assertThat(answer.path("changes").toString()).contains("exclude");
        assertWrites("id, name, ssn");
    }

    @Test
    void anEarlierExportReleasesNothingAndAListOfColumnsDoes() {
        start("mariadb", EXCLUDING);
        crm.sql("ALTER TABLE t ADD age varchar(3)");
        awaitExported("exclude", "age", "ssn");
        ObjectNode earlier = export();
        assertChangesNothing(earlier);
        makeTableAgain();
        crm.sql("ALTER TABLE t ADD age varchar(3)");
        awaitExported("exclude", "age", "name", "note", "ssn");

        assertChangesNothing(earlier);
        assertWrites("id");

        apply(document("""
                {"table": "t", "scope": "", "columns": ["id", "name"]}"""));
        assertWrites("id, name");
    }

    @Test
    void anEmbedKeepsItsColumnsWithheld() {
        start("postgresql", EXCLUDING);
        crm.sql("CREATE TABLE p (id int PRIMARY KEY, size int DEFAULT 0)", "INSERT INTO p VALUES (1)");
        ObjectNode document = document("""
                {"table": "p", "scope": "", "embed": [{"as": "t", "table": "t", "on": {"id": "id"}, "exclude": "ssn"}]}""");
        apply(document);
        crm.awaitHashesMatch("p::", "SELECT id, size, '{\"id\":1,\"name\":\"n\",\"note\":\"x\"}' AS t FROM p");
        makeTableAgain();
        crm.await(() -> assertThat(export().at("/entities/0/embed/0/exclude")).hasSize(3));

        assertChangesNothing(document);
        assertChangesNothing(export());

        crm.sql("UPDATE t SET id = 2", "INSERT INTO p VALUES (2)", "DELETE FROM p WHERE id = 1");
        crm.awaitHashesMatch("p::", "SELECT id, size, '{\"id\":2}' AS t FROM p");
    }

    private void start(String source, String entity) {
        crm = source.equals("postgresql")
                ? Scenario.create()
                : Scenario.on(
                        MillraceProcess.shared(),
                        MysqlServer.shared(MysqlServer.Product.MARIADB).createDatabase(),
                        RedisServer.shared().createDatabase());
        crm.intoHashes()
                .sql(
                        "CREATE TABLE t (id int PRIMARY KEY, name varchar(40), ssn varchar(40), note varchar(40))",
                        "INSERT INTO t VALUES (1, 'n', 'SECRET', 'x')");
        apply(document(entity));
        crm.awaitHashesMatch("t::", "SELECT id, name, note FROM t");
    }

    /** The excluded values end up in {@code note}. */
    private void makeTableAgain() {
        crm.sql(
                "CREATE TABLE n (id int PRIMARY KEY, name varchar(40), note varchar(40), ssn varchar(40))",
                "INSERT INTO n SELECT id, name, ssn, note FROM t",
                "DROP TABLE t",
                "ALTER TABLE n RENAME TO t");
    }

    private void awaitExported(String field, String... names) {
        crm.await(() -> assertThat(export().path("entities").values())
                .last()
                .satisfies(entity -> assertThat(entity.path(field).values())
                        .map(JsonNode::asString)
                        .containsExactlyInAnyOrder(names)));
    }

    private void assertReadingAndSavingKeeps(String fields) {
        assertChangesNothing(export());
        JsonNode entity = read("/config/entities").required("entities").get(0);
        assertThat(entity.at("/agentEntities/1/columns").findValuesAsString("name"))
                .isEqualTo(List.of(fields.split(", ")));
        ObjectNode before = export();
        crm.pipeline().save(entity.toString());
        assertThat(export()).isEqualTo(before);
        assertWrites(fields);
    }

    /** A row that is inserted now shows what the entity writes since the last apply. */
    private void assertWrites(String fields) {
        crm.sql("INSERT INTO t (id, name, note) SELECT max(id) + 1, 'm', 'y' FROM t");
        crm.awaitHashesMatch("t::", "SELECT " + fields + " FROM t");
    }

    private void assertNewPipelineWrites(String fields) {
        ObjectNode document = (ObjectNode) read("/export?format=json&secrets=encrypted");
        document.put("name", UUID.randomUUID().toString());
        document.path("entities").forEach(entity -> ((ObjectNode) entity).put("scope", "copy"));
        JsonNode created = Shop.apply(crm.api(), document.toString()).ok().json();
        try {
            crm.awaitHashesMatch("copy::t::", "SELECT " + fields + " FROM t");
        } finally {
            new PipelineClient(crm::api, created.required("pipelineId").asString()).delete();
        }
    }

    private JsonNode assertChangesNothing(JsonNode document) {
        JsonNode result = apply(document);
        assertThat(result.required("changes")).isEmpty();
        assertThat(result.required("copies")).isEmpty();
        return result;
    }

    private ObjectNode document(String entity) {
        ObjectNode document = export().put("run", true);
        document.putArray("entities").add(ApiClient.JSON.readTree(entity));
        return document;
    }

    private ObjectNode export() {
        return (ObjectNode) read("/export?format=json");
    }

    private JsonNode read(String path) {
        return crm.api().get(crm.pipeline().path(path)).ok().json();
    }

    private JsonNode apply(JsonNode document) {
        return crm.api()
                .post("/pipelines/apply?pipelineId=" + crm.pipeline().id(), document.toString())
                .ok()
                .json();
    }
}
