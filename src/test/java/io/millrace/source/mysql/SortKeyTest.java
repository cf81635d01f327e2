package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MysqlServer.Product;
import io.millrace.source.SortKeys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SortKeyTest {
    @ParameterizedTest
    @EnumSource
    void keysAreComparedAsTheServerDoes(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            keys(fixture, "a", "bigint unsigned", "(10), (9), (18446744073709551615), (18446744073709551614)")
                    .assertAgreesWithServer(4);
            keys(fixture, "b", "binary(16)", "(x'ff'), (x'7f01'), (x'0001'), (x'7f')")
                    .assertAgreesWithServer(4);
            keys(fixture, "c", "datetime(6)", "('2024-01-01 00:00:00.5'), ('2024-01-01 00:00:00.25'), ('1000-01-01')")
                    .assertAgreesWithServer(3);
            keys(fixture, "d", "timestamp(3)", "('2024-01-01 01:00:00'), ('2024-01-01 00:00:00.5'), ('2024-01-01')")
                    .assertAgreesWithServer(3);
            keys(fixture, "e", "time", "('100:00:00'), ('-01:00:00'), ('10:00:00'), ('09:00:00')")
                    .assertAgreesWithServer(2);
        }
    }

    @Test
    void keysThatTheServerSortsInAWayOfItsOwnHaveNone() {
        try (MysqlFixture fixture = new MysqlFixture(Product.MARIADB)) {
            assertThat(keys(fixture, "a", "uuid", "(uuid())").find()).isEmpty();
            assertThat(keys(fixture, "b", "varbinary(4)", "(x'01')").find()).isEmpty();
            assertThat(keys(fixture, "c", "char(4)", "('1')").find()).isEmpty();
        }
    }

    private static SortKeys keys(MysqlFixture fixture, String table, String type, String values) {
        fixture.sql(
                "CREATE TABLE " + table + " (id " + type + " PRIMARY KEY)",
                "INSERT INTO " + table + " VALUES " + values);
        return new SortKeys(fixture.source, fixture.table(table));
    }
}
