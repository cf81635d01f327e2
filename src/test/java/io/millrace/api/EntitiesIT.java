package io.millrace.api;

import static io.millrace.api.Answers.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Saving entities. Single quotes in a body stand for double ones. */
@Tag("smoke")
class EntitiesIT {
    private final Scenario shop = Scenario.create();
    private final PipelineClient pipeline = shop.pipeline();
    private final ApiClient api = shop.api();
    private final String hashes = pipeline.addAgent("redis", shop.redis().credentials());
    private final String streams =
            pipeline.addAgent("redis-streams", shop.redis().credentials());

    @BeforeEach
    void createTables() {
        shop.sql("""
                CREATE TABLE customers (id int PRIMARY KEY, name text, email text NOT NULL UNIQUE, password text);
                CREATE TABLE lines (a text, b text, PRIMARY KEY (b, a));
                CREATE TABLE log (line text, at int);
                CREATE VIEW names AS SELECT id, name FROM customers""");
    }

    @AfterEach
    void close() {
        shop.close();
    }

    @Test
    void eachMistakeIsRefusedWithItsFixAndSavesNothing() {
        shop.sql("CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE)");
        Map.ofEntries(
                        Map.entry("{'table':'public.Customers'}", "Did you mean 'customers'?"),
                        Map.entry("null", "'entities[1]' is null"),
                        Map.entry("{'table':'shop.customers'}", "no schema 'shop'"),
                        Map.entry("{'table':'customers','exlude':['password']}", "Did you mean 'exclude'?"),
                        Map.entry("{'table':'customers','exclude':['pasword']}", "Did you mean 'password'?"),
                        Map.entry("{'table':'customers','exclude':'password'}", "'entities[1].exclude'"),
                        Map.entry("{'table':'customers','columns':['id'],'exclude':['name']}", "only one"),
                        Map.entry("{'table':'customers','rename':{'name':'id'}}", "both be written as 'id'"),
                        Map.entry("{'table':'customers','where':'row.idd > 1'}", "there is no column 'idd'"),
                        Map.entry("{'table':'customers','computed':{'a':'1 +'}}", "'computed.a'"),
                        Map.entry("{'table':'customers','outputs':[{'type':'set'}]}", "An output has no 'key'"),
                        Map.entry("{'table':'customers','embed':[{'exlude':[]}]}", "Did you mean 'exclude'?"),
                        Map.entry("{'table':'customers','run':false}", "has no field 'run'"),
                        Map.entry("'custmers'", "Did you mean 'customers'?"),
                        Map.entry("{'table':'customers','where':'name = `email`'}", "row.name == row.email"),
                        Map.entry("{'table':'customers','ttlSeconds':5}", "Move it into"),
                        Map.entry("{'table':'customers','settings':{'ttlSeconds':-5}}", "whole number"),
                        Map.entry("{'table':'customers','settings':{'trimStrategy':'maxlen'}}", "trimMaxLen"),
                        Map.entry("{'table':'customers','target':'redis','settings':{'layout':'JSON'}}", "not apply"),
                        Map.entry("{'table':'customers','target':'memcached'}", hashes),
                        Map.entry("{'table':'customers','keyMapping':{'keys':['name']}}", "No unique"),
                        Map.entry("{'table':'customers','keyMapping':{'keys':['email']}}", "REPLICA IDENTITY"),
                        Map.entry("{'table':'customers','keyMapping':{'prefx':'c'}}", "Did you mean 'prefix'?"),
                        Map.entry("{'table':'customers','settings':{'includeBeforeImage':true}}", "IDENTITY FULL"),
                        Map.entry("{'table':'customers','scope':'" + "s".repeat(1001) + "'}", "'scope' is too long"),
                        Map.entry("{'table':'deferred'}", "REPLICA IDENTITY FULL"),
                        Map.entry("{'table':'lines','name':'x','keyMapping':{'separator':''}}", "separator"),
                        Map.entry("{'table':'lines','name':'again'}", "could write the same key"),
                        Map.entry("{'table':'lines'}", "twice"),
                        Map.entry("{'table':'log'}", "keyMapping.keys"),
                        Map.entry("{'table':'public.*','exclude':['pasword']}", "'pasword'"),
                        Map.entry("{'table':'public.z*'}", "matches no table"))
                .forEach((entity, words) -> assertRefused(save("{'table':'lines'}", entity), 400, words));

        assertThat(entities()).isEmpty();
    }

    @Test
    void aPatternPassesOverViewsAndNamedTablesAndListsWhatItCannotUse() {
        Response answer = save("{'table':'public.*'}", "{'table':'customers','exclude':['password']}");

        assertThat(answer.ok().body())
                .startsWith("Entity upsert success\nSkipped public.log: ")
                .hasLineCount(2);
        assertThat(names()).containsExactly("public.customers", "public.lines");
        JsonNode told = api.get("/notifications?level=WARNING&pipelineId=" + pipeline.id())
                .json();
        assertThat(told.get(0).required("message").asString()).contains("public.log");
        api.post("/notifications/" + told.get(0).required("id") + "/read").ok();
        assertThat(api.get("/notifications/count?textToSearch=public.log&pipelineId=" + pipeline.id())
                        .body())
                .isEqualTo("{\"total\":1,\"unread\":0}");
    }

    @Test
    void aPatternStillFeedsTheTargetsThatANamedEntityLeavesOut() {
        save("{'table':'public.c*'}", "{'table':'customers','name':'events','target':'redis-streams'}")
                .ok();

        assertThat(side("public.customers", 1).required("agentId").asString()).isEqualTo(hashes);
        assertThat(side("public.customers", 2).isMissingNode()).isTrue();
    }

    @Test
    void sendingAPatternAgainDoesNotLetAnExcludedColumnIn() {
        save("{'table':'customers','exclude':['password']}").ok();

        save("{'table':'public.*','settings':{'ttlSeconds':60}}").ok();

        assertThat(fieldsOf("public.customers")).containsExactly("id", "name", "email");
        assertThat(side("public.customers", 1).required("customProperties")).hasToString("{\"ttlSeconds\":60}");
        assertThat(side("public.customers", 2).required("customProperties")).isEmpty();
    }

    @Test
    void viewsAndKeylessTablesCanStillBeCopied() {
        Response answer = save(
                "{'table':'names','keyMapping':{'keys':['id']}}",
                "{'table':'log','name':'keyed','keyMapping':{'keys':['at']}}",
                "{'table':'log','target':'redis-streams'}");

        assertThat(answer.ok().body()).contains("public.log has no unique key");
        assertThat(entities().valueStream().map(entity -> entity.at("/agentEntities/0/entityType/snapshotOnly")))
                .extracting(JsonNode::asBoolean)
                .containsExactly(true, true, false);
    }

    @Test
    void whatIsShownCanBeSavedAgainAndChangesNothing() {
        save(
                        "{'table':'customers','name':'c','scope':'','exclude':['password'],'rename':{'name':'who'},"
                                + "'keyMapping':{'prefix':'c','separator':'-'},'allowedOperations':['insert'],"
                                + "'settings':{'nullValue':'OMIT','layout':'json'}}",
                        "{'table':'lines','columns':['b']}",
                        "{'table':'log','target':'redis-streams'}")
                .ok();
        shop.sql("ALTER TABLE customers ADD tier text");
        String shown = api.get(pipeline.path("/config/entities")).body();

        api.put(pipeline.path("/config/entities"), shown).ok();

        // Had the long form frozen its columns, it would not have gained the new one.
        assertThat(fieldsOf("c")).containsExactly("id", "who", "email", "tier");
        shop.sql("ALTER TABLE customers DROP tier");
        api.put(pipeline.path("/config/entities"), entitiesBody()).ok();
        assertThat(entitiesBody()).isEqualTo(shown);
    }

    @Test
    void theLongFormIsReadInItsNewerAndOlderShapesWithIdsOfTheClientsOwn() {
        String newer = """
                {'entityId':'','entityName':'newer','groupId':'_default','orderIndex':0,'agentEntities':[
                 {'type':'SingleTable','agentId':'%s','entityType':{'type':'Source','pollingIntervalMilliseconds':500},
                  'table':{'id':'77','schema':'public','name':'customers'},
                  'columns':[{'id':1,'name':'id','isPK':true},{'id':'2','name':'name'},{'id':3,'name':'password'}],
                  'customProperties':{},'tablesProperties':{'public.customers':{'whereClause':''}}},
                 {'type':'NoSqlEntity','agentId':'%s',
                  'entityType':{'type':'Target','snapshotWritingConcurrency':3,'insertConflictStrategy':'UPSERT',
                   'filter':{'clauses':[]},'tablesWithUnlockedSchema':[],'columnsMappingMatrix':[
                    {'sourceColumnIds':[1],'targetColumnIds':[11]},{'sourceColumnId':2,'targetColumnId':12},
                    {'sourceColumnIds':[3],'targetColumnIds':[]}]},
                  'entityObject':{'scope':'public','collection':'customers'},
                  'keyMapping':{'prefix':'customer','suffix':'','separator':'-','keys':[1],'valueRendering':'TRIMMED'},
                  'columns':[{'id':11,'name':'id'},{'id':12,'name':'who'}],'customProperties':{'ttlValue':60000}}]}""".formatted(shop.sourceId(), hashes);
        String older = """
                {'entityName':'older','agentEntities':[
                 {'agentId':'%s','table':{'schema':'public','name':'lines'},
                  'columns':[{'name':'a','alias':'first'},{'name':'b'}],'keys':[{'name':'a'},{'name':'b'}]},
                 {'agentId':'%s','entityObject':{'scope':'','collection':'lines'}}]}""".formatted(shop.sourceId(), streams);

        assertRefused(save(newer.replace("'whereClause':''", "'whereClause':'id > random()'")), 400, "whereClause");
        assertRefused(save(newer.replace("'clauses':[]", "'clauses':[{'column':{}}]")), 400, "'filter'");
        assertRefused(save(newer.replace("'sourceColumnId':2", "'sourceColumnId':0")), 400, "functions");
        assertRefused(save(newer.replace("'orderIndex':0", "'exclude':['name']")), 400, "one form");
        assertRefused(save(newer.replace("{'ttlValue':60000}", "{'settings':{'ttlSeconds':60}}")), 400, "'settings'");
        assertRefused(save(newer.replace("{'ttlValue':60000}", "{'others':{'ttlSeconds':60}}")), 400, "'others'");
        assertRefused(save("{'table':'customers','others':{'exclude':['password']}}"), 400, "'others'");
        assertThat(save(newer, older).body()).isEqualTo("Entity upsert success");

        assertThat(fieldsOf("newer")).containsExactly("id", "who");
        assertThat(side("newer", 1).required("keyMapping").toString())
                .isEqualTo("{'prefix':'customer','suffix':'','separator':'-','keys':[-6529861950688021570]}"
                        .replace('\'', '"'));
        assertThat(side("newer", 1).required("customProperties"))
                .hasToString("{\"snapshotWriters\":3,\"ttlSeconds\":60}");
        assertThat(fieldsOf("older")).containsExactly("first", "b");
    }

    @Test
    void aKnownNameUpdatesValidatingSavesNothingAndDeletingIsAllOrNothing() {
        save("{'table':'customers'}", "{'table':'lines'}").ok();
        JsonNode id = entities().get(0).required("entityId");

        save("{'table':'customers','columns':['name']}").ok();
        api.post(pipeline.path("/config/entities/validate"), "{\"entities\":[{\"table\":\"customers\"}]}")
                .ok();
        assertThat(entities().get(0).required("entityId")).isEqualTo(id);
        assertThat(fieldsOf("public.customers")).containsExactly("name");

        Map<String, ?> oneUnknown = Map.of("entitiesId", List.of(id, "public.line"));
        assertRefused(api.send("DELETE", pipeline.path("/config/entities"), oneUnknown), 404, "'public.lines'");
        api.delete(pipeline.path("/entities/public.lines")).ok();
        assertThat(names()).containsExactly("public.customers");
    }

    @Test
    void aLongFormThatIsSentTwiceNeverDoublesAStream() {
        String entity = """
                {'entityId':'made-by-a-client','entityName':'twice','agentEntities':[
                  {'agentId':'%s','table':{'schema':'public','name':'customers'},'columns':[{'name':'id'}]},
                  {'agentId':'%s'}]}""".formatted(shop.sourceId(), streams);

        save(entity).ok();
        save(entity).ok();

        assertRefused(save(entity.replace("made-by-a-client", "")), 400, "Two entities named 'twice'", "entityId");
        assertThat(names()).containsExactly("twice");
        api.delete(pipeline.path("/entities/made-by-a-client")).ok();
        assertThat(names()).isEmpty();
    }

    @Test
    void anotherPipelineCannotTakeTheSameKeysEvenByMovingItsTarget() {
        save("{'table':'customers'}").ok();
        try (Scenario other = Scenario.create()) {
            other.sql("CREATE TABLE customers (id int PRIMARY KEY)");
            String target = other.pipeline().addAgent("redis", other.redis().credentials());
            other.pipeline().save("public.customers");

            assertRefused(
                    other.pipeline().tryCredentials(target, shop.redis().credentials()),
                    400,
                    "public::customers::*",
                    shop.database().name());
        }
    }

    @Test
    void anAgentsSettingsAreHeldAgainstItsEntities() {
        save("{'table':'customers'}").ok();
        String specific = pipeline.path("/agents/" + streams + "/config/specific");

        assertRefused(api.put(specific, "{\"configuration\":{\"trimStrategy\":\"MINID\"}}"), 400, "trimRetention");
        assertRefused(
                api.put(specific, "{\"configuration\":{\"streamKey\":\"public::customers::1\"}}"), 400, "same key");
        String beforeImage = "{\"configuration\":{\"includeBeforeImage\":true}}";
        assertRefused(api.put(specific, beforeImage), 400, "REPLICA IDENTITY FULL");
        shop.sql("ALTER TABLE customers REPLICA IDENTITY FULL");
        api.put(specific, beforeImage).ok();
    }

    @Test
    void aRedisThatIsAwayDoesNotBlockSavingButAMissingGrantDoes() {
        String role = PostgresServer.shared().createRole("REPLICATION");
        shop.sql("GRANT SELECT (id, name, email) ON customers TO " + role);
        pipeline.tryCredentials(shop.sourceId(), shop.database().credentials(role))
                .ok();
        api.put(
                        pipeline.path("/agents/" + hashes + "/config/credentials?validate=false"),
                        Map.of("hostCredentials", Map.of("host", Loopback.HOST, "port", Loopback.freePort())))
                .ok();

        assertRefused(save("{'table':'customers'}"), 400, "(password)", "GRANT SELECT ON");
        save("{'table':'customers','exclude':['password']}").ok();
    }

    @Test
    void aRemovedTargetTakesTheEntitiesThatHaveNoOther() {
        save("{'table':'customers'}", "{'table':'lines','target':'redis'}").ok();

        api.delete(pipeline.path("/agents/" + hashes)).ok();

        assertThat(names()).containsExactly("public.customers");
        assertThat(side("public.customers", 1).required("agentId").asString()).isEqualTo(streams);
        assertRefused(api.delete(pipeline.path("/agents/" + shop.sourceId())), 409, "entities");
    }

    private Response save(String... entities) {
        String body = "{'entities':[" + String.join(",", entities) + "]}";
        return api.put(pipeline.path("/config/entities"), body.replace('\'', '"'));
    }

    private String entitiesBody() {
        return api.get(pipeline.path("/config/entities")).ok().body();
    }

    private JsonNode entities() {
        return ApiClient.JSON.readTree(entitiesBody()).required("entities");
    }

    private List<String> names() {
        return api.get(pipeline.path("/entities")).ok().json().findValuesAsString("entityName");
    }

    /** The source's side is the first. */
    private JsonNode side(String entity, int index) {
        return api.get(pipeline.path("/entities/" + entity)).ok().json().at("/agentEntities/" + index);
    }

    private List<String> fieldsOf(String entity) {
        return side(entity, 1).required("columns").findValuesAsString("name");
    }
}
