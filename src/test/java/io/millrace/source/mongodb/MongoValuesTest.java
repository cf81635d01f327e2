package io.millrace.source.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Change;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;

class MongoValuesTest {
    private static final String VALUES = """
            ObjectId('0123456789abcdef01234567')               => "0123456789abcdef01234567"
            'é😀 \\"q\\" \\\\ \\n \\u0001'                       => "é😀 \\"q\\" \\\\ \\n \\u0001"
            -2147483648                                        => -2147483648
            NumberLong('9223372036854775807')                  => 9223372036854775807
            NumberDecimal('1234567890123456789012345.00000010') => "1234567890123456789012345.00000010"
            NumberDecimal('1E+3')                              => "1000"
            NumberDecimal('-Infinity')                         => "-Infinity"
            [1.5, 5.0, -0.0, 1e300, 2e-5, 0.0001, 2e23]        => [1.5,5,-0,1e+300,2e-05,0.0001,2e+23]
            [NaN, Infinity, -Infinity]                         => ["NaN","Infinity","-Infinity"]
            ISODate('2026-03-08T02:30:00+05:30')               => "2026-03-07T21:00:00Z"
            {$date: 250}                                       => "1970-01-01T00:00:00.25Z"
            {$date: -68447030400000}                           => "-0199-01-01T00:00:00Z"
            {$date: 9223372036854775807}                       => "+292278994-08-17T07:12:55.807Z"
            BinData(0, 'AP8=')                                 => "00ff"
            UUID('00112233-4455-6677-8899-aabbccddeeff')       => "00112233-4455-6677-8899-aabbccddeeff"
            BinData(3, 'ABEiM0RVZneImaq7zN3u/w==')             => "00112233445566778899aabbccddeeff"
            Timestamp(7, 2)                                    => {"t":7,"i":2}
            /a.b/i                                             => "/a.b/i"
            [true, null, undefined, MinKey, MaxKey]            => [true,null,null,"MinKey","MaxKey"]
            [{$code: 'f()'}, {$symbol: 's'}]                   => ["f()","s"]
            {$code: 'f()', $scope: {x: 1}}                     => {"code":"f()","scope":{"x":1}}
            {_id: 1, 'a.b': {}, '': [[]]}                      => {"_id":1,"a.b":{},"":[[]]}
            """;

    private static final String IDS = """
            5                                            => 5
            '5'                                          => "5"
            '05'                                         => 05
            6.0                                          => 6
            NumberLong('9007199254740993')               => 9007199254740993
            NumberDecimal('7.00')                        => 7
            1.5                                          => {"$numberDouble": "1.5"}
            ObjectId('aaaaaaaaaaaaaaaaaaaaaaaa')         => aaaaaaaaaaaaaaaaaaaaaaaa
            'aaaaaaaaaaaaaaaaaaaaaaaa'                   => "aaaaaaaaaaaaaaaaaaaaaaaa"
            '\\"5\\"'                                    => "\\"5\\""
            ''                                           => ""
            'ada'                                        => ada
            true                                         => true
            'true'                                       => "true"
            null                                         => null
            UUID('00112233-4455-6677-8899-aabbccddeeff') => UUID(00112233-4455-6677-8899-aabbccddeeff)
            '00112233-4455-6677-8899-aabbccddeeff'       => 00112233-4455-6677-8899-aabbccddeeff
            {$date: 5}                                   => {"$date": {"$numberLong": "5"}}
            {shop: 1.0, name: 'a'}                       => {"shop": 1, "name": "a"}
            '{}'                                         => "{}"
            """;

    @Test
    void aCopyAChangeAndALookUpGiveTheSameBytesForEveryType() {
        Map<String, BsonDocument> documents = new TreeMap<>();
        for (String line : VALUES.lines().toList()) {
            add(documents, parse(line), line.split("=> ", 2)[1]);
        }
        // As JSON these would be a date, and nothing at all.
        add(documents, new BsonDocument("$date", new BsonInt32(5)), "{\"$date\":5}");
        add(documents, new BsonDocument("$oid", new BsonString("no")), "{\"$oid\":\"no\"}");
        assertEveryWayGives(documents);
    }

    @Test
    void idsOfDifferentTypesNeverShareAKey() {
        Map<String, BsonDocument> documents = new TreeMap<>();
        IDS.lines()
                .forEach(line -> documents.put(line.split("=> ", 2)[1] + " {}", new BsonDocument("_id", parse(line))));
        assertThat(documents).hasSize((int) IDS.lines().count());
        assertEveryWayGives(documents);
    }

    private static void add(Map<String, BsonDocument> documents, BsonValue value, String json) {
        int id = documents.size();
        documents.put(id + " {\"v\":" + json + "}", new BsonDocument("_id", new BsonInt32(id)).append("v", value));
    }

    private static BsonValue parse(String line) {
        return BsonDocument.parse("{v: " + line.split("=> ", 2)[0] + "}").get("v");
    }

    private static void assertEveryWayGives(Map<String, BsonDocument> documents) {
        try (MongoFixture fixture = new MongoFixture()) {
            fixture.open(null);
            fixture.database.collection("c").insertMany(List.copyOf(documents.values()));
            List<String> expected = List.copyOf(documents.keySet());

            List<Change> changes = fixture.read(expected.size());
            Change last = changes.get(changes.size() - 1);
            assertThat(changes).map(Change::after).map(MongoFixture::text).containsExactlyElementsOf(expected);
            assertThat(fixture.copyAll()).containsExactlyInAnyOrderElementsOf(expected);
            assertThat(fixture.source.fetch(
                            last.schema(),
                            List.of(0),
                            changes.stream().map(Change::after).toList(),
                            last.transaction()))
                    .map(MongoFixture::text)
                    .containsExactlyElementsOf(expected);
        }
    }
}
