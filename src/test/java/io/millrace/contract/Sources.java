package io.millrace.contract;

import io.millrace.fixture.MysqlServer.Product;
import java.util.function.Supplier;

/** Every source. One that is added here has to pass {@link ContractIT}. */
enum Sources {
    POSTGRESQL(SqlSource::postgres),
    MYSQL(() -> SqlSource.on(Product.MYSQL)),
    MARIADB(() -> SqlSource.on(Product.MARIADB)),
    MONGODB(DocumentSource::create);

    @SuppressWarnings("ImmutableEnumChecker")
    private final Supplier<SourceUnderTest> factory;

    Sources(Supplier<SourceUnderTest> factory) {
        this.factory = factory;
    }

    SourceUnderTest create() {
        return factory.get();
    }
}
