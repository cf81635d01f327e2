package io.millrace.ui.account;

import io.millrace.model.problem.RowData;
import io.millrace.security.Caller;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.thymeleaf.dialect.AbstractDialect;
import org.thymeleaf.dialect.IPostProcessorDialect;
import org.thymeleaf.engine.AbstractTemplateHandler;
import org.thymeleaf.model.IAttribute;
import org.thymeleaf.model.IModelFactory;
import org.thymeleaf.model.IOpenElementTag;
import org.thymeleaf.model.IProcessableElementTag;
import org.thymeleaf.model.IStandaloneElementTag;
import org.thymeleaf.model.IText;
import org.thymeleaf.postprocessor.IPostProcessor;
import org.thymeleaf.postprocessor.PostProcessor;
import org.thymeleaf.templatemode.TemplateMode;

/** Shows or hides the {@link RowData} in all that a template writes, so that no page has to remember it. */
@Component
public final class RowDataInPages extends AbstractDialect implements IPostProcessorDialect {
    RowDataInPages() {
        super("Row data");
    }

    @Override
    public int getDialectPostProcessorPrecedence() {
        return 0;
    }

    @Override
    public Set<IPostProcessor> getPostProcessors() {
        return Set.of(new PostProcessor(TemplateMode.HTML, Handler.class, 0));
    }

    /** Thymeleaf creates one handler for each page. The text that a handler gets is already escaped. */
    public static final class Handler extends AbstractTemplateHandler {
        @Override
        public void handleText(IText text) {
            super.handleText(RowData.isIn(text.getText()) ? models().createText(readable(text.getText())) : text);
        }

        @Override
        public void handleOpenElement(IOpenElementTag tag) {
            super.handleOpenElement(readable(tag));
        }

        @Override
        public void handleStandaloneElement(IStandaloneElementTag tag) {
            super.handleStandaloneElement(readable(tag));
        }

        private <T extends IProcessableElementTag> T readable(T tag) {
            T changed = tag;
            for (IAttribute attribute : tag.getAllAttributes()) {
                String value = attribute.getValue();
                if (value != null && RowData.isIn(value)) {
                    changed = models().setAttribute(changed, attribute.getAttributeCompleteName(), readable(value));
                }
            }
            return changed;
        }

        private static String readable(String html) {
            return Caller.mayReadRows()
                    ? RowData.show(html)
                    : RowData.hide(html).replace("<", "&lt;");
        }

        private IModelFactory models() {
            return getContext().getModelFactory();
        }
    }
}
