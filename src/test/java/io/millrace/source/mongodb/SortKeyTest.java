package io.millrace.source.mongodb;

import io.millrace.model.change.TableName;
import io.millrace.source.SortKeys;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SortKeyTest {
    @Test
    void idsOfSeveralTypesAreComparedAsTheServerDoes() {
        Stream<String> ranked = Stream.of(
                "10",
                "9.0",
                "NumberLong('-9223372036854775808')",
                "UUID('ffffffff-0000-4000-8000-000000000000')",
                "UUID('00000000-ffff-4000-8000-000000000000')",
                "ObjectId('ff0000000000000000000000')",
                "ObjectId('000000000000000000000001')",
                "{$date: {$numberLong: '-1'}}",
                "{$date: {$numberLong: '1'}}");
        Stream<String> unranked = Stream.of("9.5", "'11'", "'ff0000000000000000000000'", "{a: 1}", "true", "null");
        try (MongoFixture fixture = new MongoFixture()) {
            fixture.database.insert(
                    "c",
                    Stream.concat(ranked, unranked).map("{_id: %s}"::formatted).toArray(String[]::new));

            new SortKeys(fixture.source, new TableName(fixture.database.name(), "c")).assertAgreesWithServer(9);
        }
    }
}
