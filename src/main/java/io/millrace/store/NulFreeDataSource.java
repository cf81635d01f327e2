package io.millrace.store;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Replaces each NUL in a statement's parameter by U+FFFD, because users' text can hold NUL and PostgreSQL's cannot. */
final class NulFreeDataSource extends DelegatingDataSource {
    NulFreeDataSource(DataSource target) {
        super(target);
    }

    static String clean(String text) {
        return text.replace('\0', '\uFFFD');
    }

    @Override
    public Connection getConnection() throws SQLException {
        return cleaning(Connection.class, super.getConnection());
    }

    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        return cleaning(Connection.class, super.getConnection(username, password));
    }

    private static <T> T cleaning(Class<T> type, T target) {
        ProxyFactory factory = new ProxyFactory(type, (MethodInterceptor) call -> {
            @Nullable Object[] arguments = call.getArguments();
            if (arguments.length > 1 && arguments[1] instanceof String text) {
                arguments[1] = clean(text);
            }
            Object result = call.proceed();
            return result instanceof PreparedStatement statement
                            && call.getMethod().getName().equals("prepareStatement")
                    ? cleaning(PreparedStatement.class, statement)
                    : result;
        });
        factory.setTarget(target);
        return type.cast(factory.getProxy());
    }
}
